#include "engine/support/pattern.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "engine/fault.hpp"

namespace levity {

Pattern::Pattern(const std::string& source) : compiled_(std::make_shared<const RE2>(source, RE2::Quiet)) {
  if (!compiled_->ok()) {
    throw Fault("not a regular expression", compiled_->error());
  }
}

bool Pattern::found_in(std::string_view text) const { return RE2::PartialMatch(text, *compiled_); }

std::optional<std::string> Pattern::extract(std::string_view text, std::optional<int> group) const {
  const int groups = compiled_->NumberOfCapturingGroups();
  const int wanted = group.value_or(std::min(groups, 1));
  if (wanted < 0 || wanted > groups) {
    throw Fault("the regular expression has no such group", std::to_string(wanted));
  }
  std::vector<re2::StringPiece> found(static_cast<std::size_t>(wanted) + 1);
  if (!compiled_->Match(text, 0, text.size(), RE2::UNANCHORED, found.data(), wanted + 1)) {
    return std::nullopt;
  }
  return std::string(found.back());
}

std::string Pattern::replace(std::string text, const std::string& replacement) const {
  if (std::string error; !compiled_->CheckRewriteString(replacement, &error)) {
    throw Fault("bad replacement", error);
  }
  RE2::GlobalReplace(&text, *compiled_, replacement);
  return text;
}

}  // namespace levity
