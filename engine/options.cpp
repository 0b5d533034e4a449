#include "engine/options.hpp"

#include <fmt/format.h>

namespace levity {

std::vector<OptionSpec> concatenate(std::initializer_list<std::vector<OptionSpec>> lists) {
  std::vector<OptionSpec> all;
  for (const auto& list : lists) {
    all.insert(all.end(), list.begin(), list.end());
  }
  return all;
}

std::string Options::one_of(const std::vector<std::string>& names) const {
  std::vector<std::string> given = names;
  std::erase_if(given, [this](const std::string& name) { return !has(name); });
  if (given.size() != 1) {
    throw OptionFault(given.empty() ? "" : given.back(),
                      fmt::format("give exactly one of `{}`", fmt::join(names, "`, `")));
  }
  return given.front();
}

}  // namespace levity
