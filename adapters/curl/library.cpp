#include "adapters/curl/library.hpp"

#include <algorithm>

#include "engine/support/module.hpp"

namespace levity::curl {

std::string Head::header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &TextPairs::value_type::first);
  return found == headers.end() ? "" : found->second;
}

const Library& library() {
  try {
    static const auto* const loaded = static_cast<const Library*>(load_module("curl"));
    return *loaded;
  } catch (const Fault& fault) {
    throw TryLater(fault.describe());  // No message is to blame.
  }
}

}  // namespace levity::curl
