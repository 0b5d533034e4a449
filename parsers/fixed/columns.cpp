#include "parsers/fixed/columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"
#include "engine/values/decimal.hpp"

namespace levity::fixed {

std::string_view Column::take(std::string_view& line) const {
  std::size_t characters = 0;
  const auto* end = std::ranges::find_if(line, [&](char c) { return starts_character(c) && ++characters > width; });
  const std::string_view cell(line.begin(), end);
  line.remove_prefix(cell.size());
  if (characters < width && !name.empty() && right && !value_in(cell).empty()) {
    throw Fault(fmt::format("the row ends before the end of `{}`", name));
  }
  return cell;
}

std::string_view Column::value_in(std::string_view cell) { return trim(cell); }

std::string Column::padded(std::string_view value) const {
  const auto length = static_cast<std::size_t>(std::ranges::count_if(value, starts_character));
  if (length > width) {
    throw Fault(fmt::format("`{}` is {} wide, and its value has {} characters", name, width, length), quote(value));
  }
  if (value.find_first_of("\r\n") != std::string_view::npos) {
    throw Fault(fmt::format("the value of `{}` has a line end", name), quote(value));
  }
  if (fill == '0' && !value.empty() && !Decimal::parse(value)) {
    throw Fault(fmt::format("`{}` is filled with zeros, and its value is not a number", name), quote(value));
  }
  const std::size_t sign = fill == '0' && (value.starts_with('-') || value.starts_with('+')) ? 1 : 0;
  return std::string(value).insert(right ? sign : value.size(), width - length, value.empty() ? ' ' : fill);
}

}  // namespace levity::fixed
