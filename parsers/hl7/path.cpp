#include "parsers/hl7/path.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/support/text.hpp"
#include "parsers/hl7/compose.hpp"
#include "parsers/hl7/doubt.hpp"
#include "parsers/hl7/restructure.hpp"

namespace levity::hl7 {
namespace {

constexpr auto kFirst = Selector::Unindexed::kFirst;
constexpr auto kEvery = Selector::Unindexed::kEvery;
constexpr const char* kSeveralForOne =
    "several repetitions cannot replace one; write them to the whole field, or use `insert`";

bool repeats(Pieces content, std::string_view notation) {
  return has_list(content) || notation.find('~') != std::string_view::npos;
}

class Hl7Path final : public Path {
 public:
  explicit Hl7Path(Selector selector) : path_(std::move(selector)) {}

  const Selector& selector() const { return path_; }
  const std::string& text() const override { return path_.text; }
  bool reads_list() const override { return path_.segment_index.all || path_.repetition_index.all; }
  bool reads_text() const override { return true; }

  void check(Use use) const override {
    const auto require = [](bool holds, const char* cause, const char* fix) {
      if (!holds) {
        throw Fault(cause, fix);
      }
    };
    require(path_.name != kNoName || use == Use::kInsertAt, "the whole message will not do here",
            "name a segment or a field");
    const bool leaves_header = use == Use::kSelect || (use == Use::kInsertAt && path_.field == 0);
    require(path_.name != kMsh || leaves_header || path_.field > 2, "MSH itself and its delimiters must stay",
            "to start afresh, use `build`");
    require(use != Use::kWrite || path_.field > 0, "a whole segment cannot be set", "name a field, or use `insert`");
    require(use != Use::kSplit || path_.field == 0, "only segments can be split on", "name a segment, such as OBX");
    require(use == Use::kWrite || use == Use::kErase || path_.component == 0, "a component does not repeat",
            "name a segment or a field");
  }

  void check(Pieces content) const override {
    if (path_.field > 0) {
      compose(content, level());
    } else {
      std::ranges::for_each(compose_segments(content), check_new_segment);
    }
  }

  std::optional<Fault> doubt() const override { return doubt_about(path_); }

  Value read(const Context& context) const override {
    return read_as<Hl7Document>(context, [&] { return read_own(context); });
  }

  Value read_own(const Context& context) const {
    Hl7Document& document = document_of(context);
    if (path_.name == kNoName) {
      return read_message(document);
    }
    if (reads_list()) {
      Value::List values;
      visit(document, context,
            [&](SegmentId segment, const Address& at) { values.push_back(document.fields.read(segment, at)); });
      return values;
    }
    Value value;
    visit(document, context, [&](SegmentId segment, const Address& at) { value = document.fields.read(segment, at); });
    return value;
  }

  void write(const Context& context, Pieces content) const override {
    Hl7Document& document = document_of(context);
    const std::string notation = compose(content, level());
    const std::string raw = document.fields.to_raw(notation);
    const bool several = repeats(content, notation);
    SegmentIds segments = path_.segments(document, context, kFirst);
    const Index& index = path_.repetition_index;
    if (segments.empty() && !raw.empty() && !index.test && (!index.all || several)) {
      add_missing_segment(document, segments);
    }
    // Later repetitions of MSH-18 would go on deciding the character set.
    const bool whole = several || (path_.name == kMsh && path_.field == kCharsetField && level() == Level::kField);
    for (const SegmentId segment : segments) {
      if (whole && index.number == 0 && !index.test && document.scope.frame_on(segment, path_.field) == nullptr) {
        document.fields.write_raw(segment, {path_.field}, raw);
        continue;
      }
      for (const int repetition : repetitions_to_write(document, context, segment)) {
        if (several) {
          throw Fault(kSeveralForOne);
        }
        document.fields.write_raw(segment, path_.at(repetition), raw);
      }
    }
  }

  void update(const Context& context, Change change) const override {
    Hl7Document& document = document_of(context);
    visit(document, context, [&](SegmentId segment, const Address& at) {
      change(document.fields.read(segment, at), [&](Pieces content) {
        const std::string notation = compose(content, level());
        if (repeats(content, notation) &&
            (path_.repetition_index.given() || document.scope.frame_on(segment, path_.field) != nullptr)) {
          throw Fault(kSeveralForOne);
        }
        document.fields.write_raw(segment, at, document.fields.to_raw(notation));
      });
    });
  }

  void each(const Context& context, const Grouping& with, FunctionRef<void()> body) const override {
    Hl7Document& document = document_of(context);
    const Scope::Hold hold(document.scope);
    for (const SegmentId segment : path_.segments(document, context, kEvery)) {
      Repetitions repetitions =
          path_.field > 0 ? path_.repetitions(document, context, segment, kEvery) : Repetitions{1};
      Frame frame{segment, path_.field, {repetitions.data(), repetitions.size()}, 0, &with};
      const Scope::Entry entry(document.scope, frame);
      for (; frame.current < repetitions.size() && !document.fields.segments().removed(segment); ++frame.current) {
        if (repetitions[frame.current] != 0) {
          body();
        }
      }
    }
  }

  std::vector<std::unique_ptr<Document>> split(const Context& context, const Grouping& with) const override {
    return hl7::split(path_, context, with);
  }
  void erase(const Context& context, const Grouping& with) const override { hl7::erase(path_, context, with); }
  void renumber(const Context& context) const override { hl7::renumber(path_, context); }

  void insert(const Context& context, const Insertion& insertion) const override {
    const auto* source = dynamic_cast<const Hl7Path*>(insertion.source);
    if (source == nullptr && insertion.source != nullptr) {
      throw Fault("only a part of an HL7 message can be copied or moved into one");
    }
    hl7::insert(path_, context, insertion, source == nullptr ? nullptr : &source->path_);
  }

 private:
  Level level() const {
    if (path_.subcomponent > 0) {
      return Level::kSubcomponent;
    }
    return path_.component > 0 ? Level::kComponent : Level::kField;
  }

  template <typename Visit>
  void visit(Hl7Document& document, const Context& context, Visit place) const {
    for (const SegmentId segment : path_.segments(document, context, kFirst)) {
      if (path_.field == 0) {
        place(segment, Address());
        continue;
      }
      for (const int repetition : path_.repetitions(document, context, segment, kFirst)) {
        place(segment, path_.at(repetition));
      }
    }
  }

  static Value read_message(Hl7Document& document) {
    std::string text;
    for (SegmentId id = kHeader; id != kNoSegment; id = document.fields.segments().next(id)) {
      text += document.fields.read(id, {}).text() + '\r';
    }
    return Value::Text{text, text};
  }

  /// The last repetition of an empty field is its first.
  Repetitions repetitions_to_write(Hl7Document& document, const Context& context, SegmentId segment) const {
    Repetitions found = path_.repetitions(document, context, segment, kFirst);
    const int number = path_.repetition_index.number;
    if (found.empty() && number < -1) {
      throw Fault(fmt::format("{} cannot be set, because the field has too few repetitions", path_.text));
    }
    return found.empty() && number == -1 ? Repetitions{1} : found;
  }

  /// Writing to the segment that would come next creates it. Writing to all, to a match, or to a current segment
  /// that has been deleted creates nothing.
  void add_missing_segment(Hl7Document& document, SegmentIds& segments) const {
    const Index& index = path_.segment_index;
    const bool current = !path_.absolute && document.scope.frame_on(path_.name) != nullptr;
    if (index.all || index.test || (current && std::abs(index.number) <= 1)) {
      return;
    }
    if (current) {
      throw Fault(fmt::format("{0} counts from the current segment; for the whole message, write /{0}", path_.text));
    }
    SegmentIds scratch;
    const auto existing = document.scope.visible(path_.name, path_.absolute, scratch);
    if (index.number < -1 || index.number > std::ssize(existing) + 1) {
      throw Fault(fmt::format("{} cannot be set, because the segments before it are missing", path_.text));
    }
    const auto place = existing.empty() ? document.scope.place_for(path_.name, path_.absolute)
                                        : document.scope.group(existing.back()).back();
    if (place) {
      add_segments(document, *place, std::array{spell(path_.name)});
      segments.push_back(document.fields.segments().next(*place));
    }
  }

  Selector path_;
};

}  // namespace

PathPtr make_path(Selector selector) { return std::make_shared<Hl7Path>(std::move(selector)); }

const Selector* selector_of(const Path& path) {
  const auto* own = dynamic_cast<const Hl7Path*>(&path);
  return own == nullptr ? nullptr : &own->selector();
}

}  // namespace levity::hl7
