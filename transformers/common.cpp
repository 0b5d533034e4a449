#include "transformers/common.hpp"

#include <algorithm>

#include "engine/support/text.hpp"

namespace levity::transformers {
namespace {

void check(const Path& path, const std::string& option, Path::Use use) {
  try {
    path.check(use);
  } catch (const Fault& fault) {
    throw OptionFault(option, fault.cause(), fault.detail());
  }
}

}  // namespace

OptionSpec with_option() {
  return {"with", OptionType::kTexts,
          "The segments that belong to each one, in place of the [usual groups](../hl7.md#groups)."};
}

Grouping grouping(const Options& options) {
  Grouping with = options.find<std::vector<std::string>>("with");
  const auto is_name = [](const std::string& name) {
    return name.size() == 3 && std::ranges::all_of(name, is_word) && name == ascii_upper(name);
  };
  if (with && !std::ranges::all_of(*with, is_name)) {
    throw OptionFault("with", "expected segment names", "such as [NTE, ZDS]");
  }
  return with;
}

PathPtr checked_path(const Options& options, const std::string& name, Path::Use use) {
  check(*options.get<PathPtr>(name), name, use);
  return options.get<PathPtr>(name);
}

std::vector<PathPtr> checked_paths(const Options& options, const std::string& name, Path::Use use) {
  const auto& paths = options.get<std::vector<PathPtr>>(name);
  for (const PathPtr& path : paths) {
    check(*path, name, use);
  }
  return paths;
}

void assign(const Assignment& assignment, const Context& context) {
  if (assignment.path) {
    assignment.value.fill(context, [&](Pieces pieces) { assignment.path->write(context, pieces); });
  } else {
    context.message.variables.insert_or_assign(assignment.variable, assignment.value.value(context));
  }
}

}  // namespace levity::transformers
