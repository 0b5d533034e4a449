// Xalan-C 1.12 prints a number into 100 bytes, so a message with a number of 90 digits would crash the process. The
// dynamic linker looks in a module before its libraries, so Xalan calls these two functions in place of its own.
#include <array>
#include <charconv>
#include <cmath>
#include <xalanc/PlatformSupport/DOMStringHelper.hpp>

#include "parsers/xml/module/xerces.hpp"

namespace {

/// As section 4.2 of XPath 1.0 has it: with no exponent, and just the digits that tell it from its neighbours.
xalanc::XalanDOMString spell(double number) {
  if (std::isnan(number)) {
    return levity::xml::widen("NaN");
  }
  if (std::isinf(number)) {
    return levity::xml::widen(number > 0 ? "Infinity" : "-Infinity");
  }
  constexpr std::size_t kLongest = 400;
  std::array<char, kLongest> digits{};
  const auto written = std::to_chars(digits.begin(), digits.end(), number == 0 ? 0 : number, std::chars_format::fixed);
  return levity::xml::widen({digits.begin(), written.ptr});
}

}  // namespace

xalanc::XalanDOMString& xalanc::NumberToDOMString(double theValue, XalanDOMString& theResult) {
  return theResult.append(spell(theValue));
}

void xalanc::DOMStringHelper::NumberToCharacters(double theValue, FormatterListener& formatterListener,
                                                 MemberFunctionPtr function) {
  const XalanDOMString text = spell(theValue);
  (formatterListener.*function)(text.c_str(), text.size());
}
