#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {
namespace {

std::shared_ptr<const Step> make(const Options& options) {
  const std::string what = options.one_of({"value", "copy", "move"});
  const std::string where =
      options.has("before") || options.has("after") ? options.one_of({"before", "after"}) : "into";
  if (where != "into" && options.get<PathPtr>("into")->text() != "/") {
    throw OptionFault("into", "give only one of `before`, `after` and `into`");
  }
  const PathPtr anchor = checked_path(options, where, Path::Use::kInsertAt);
  Insertion insertion;
  if (where != "into") {
    insertion.side = where == "before" ? Insertion::Side::kBefore : Insertion::Side::kAfter;
  }
  if (what != "value") {
    const PathPtr source = checked_path(options, what, Path::Use::kErase);
    insertion.source = source.get();
    insertion.move = what == "move";
    return edit_from([anchor, source, insertion](const Context& context) { anchor->insert(context, insertion); });
  }
  if (options.get<Template>("value").is_structure() && !anchor->takes_structure()) {
    throw OptionFault("value", "expected text, and YAML reads this as a list or a map", "put it in single quotes");
  }
  anchor->check(options.get<Template>("value").outline());
  return edit_from([anchor, side = insertion.side, value = options.get<Template>("value")](const Context& context) {
    value.fill(context, [&](Pieces pieces) { anchor->insert(context, {side, pieces}); });
  });
}

}  // namespace

StepComponent insert() {
  return {
      {"insert",
       "Adds, copies or moves segments or repetitions. If the place is a segment, segments are inserted; if it is a "
       "field, repetitions are. A place that the message lacks fails the message, unless it has `[*]`.",
       R"(- insert: ZPI|1|${PID-3.1}
- insert:
    value: NTE|1||Checked by ${MSH-3}
    after: OBX[-1]
- insert:
    value: ${PID-19}^^^SSA^SS
    into: PID-3
- insert:
    move: PID-3[* PID-3.5 == "MR"]
    before: PID-3[1])",
       {{"value", OptionType::kContent, "New segments, one a line; new repetitions; or a new item or element."},
        {"copy", OptionType::kPath, "What to copy, with all that it owns. Without an index, every one."},
        {"move", OptionType::kPath, "What to move, likewise."},
        {"before", OptionType::kPath, "Put it before this."},
        {"after", OptionType::kPath, "Put it after this, and after what this owns unless it is to join that group."},
        {"into", OptionType::kPath,
         "Put it at the end of this field, or in this group after those of its kind. `/` is the end of the message.",
         "/"}},
       "value"},
      make};
}

}  // namespace levity::transformers
