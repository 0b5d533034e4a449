#pragma once

#include <algorithm>
#include <experimental/simd>
#include <string_view>

namespace levity {

/// The first byte that is one of `wanted`, or the end. It looks at many bytes in one step, which spares the loop's
/// mispredicted branch for each short value.
template <typename... Chars>
const char* find_any(std::string_view text, Chars... wanted) {
  using Block = std::experimental::native_simd<char>;
  const char* next = text.begin();
  for (; text.end() - next >= static_cast<std::ptrdiff_t>(Block::size()); next += Block::size()) {
    const Block block(next, std::experimental::element_aligned);
    if (const auto found = ((block == wanted) || ...); any_of(found)) {
      return next + find_first_set(found);
    }
  }
  return std::find_if(next, text.end(), [=](char c) { return ((c == wanted) || ...); });
}

}  // namespace levity
