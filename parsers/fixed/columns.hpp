#pragma once

#include <string>
#include <string_view>

namespace levity::fixed {

/// One column of fixed-width text. Widths count characters. Each function throws Fault.
struct Column {
  /// Empty for a filler.
  std::string name;
  std::size_t width = 0;
  bool right = false;
  char fill = ' ';

  /// Takes its characters off the front of a line. An editor may have taken the spaces off the line's end.
  std::string_view take(std::string_view& line) const;
  /// Without spaces at either end. Zeros stay, since they may belong to an id.
  static std::string_view value_in(std::string_view cell);
  std::string padded(std::string_view value) const;
};

}  // namespace levity::fixed
