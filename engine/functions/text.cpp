#include "engine/support/text.hpp"

#include <unicode/brkiter.h>
#include <unicode/locid.h>
#include <unicode/translit.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <memory>

#include "engine/fault.hpp"
#include "engine/functions/function.hpp"
#include "engine/support/pattern.hpp"

namespace levity {
namespace {

constexpr std::int64_t kWidest = 1'000'000;

icu::UnicodeString wide(const std::string& text) { return icu::UnicodeString::fromUTF8(text); }

std::string narrow(const icu::UnicodeString& wide) {
  std::string text;
  wide.toUTF8String(text);
  return text;
}

void require_icu(UErrorCode status) {
  if (U_FAILURE(status) != 0) {
    throw Fault(std::string("ICU failed with ") + u_errorName(status));
  }
}

/// Text as the characters that a reader sees: a letter and its accents are one.
class Characters {
 public:
  explicit Characters(std::string text) : text_(std::move(text)) {
    if (is_ascii(text_)) {
      return;
    }
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUTextPointer view(utext_openUTF8(nullptr, text_.data(), std::ssize(text_), &status));
    const std::unique_ptr<icu::BreakIterator> breaks(
        icu::BreakIterator::createCharacterInstance(icu::Locale::getRoot(), status));
    require_icu(status);
    breaks->setText(view.getAlias(), status);
    for (auto at = breaks->first(); at != icu::BreakIterator::DONE; at = breaks->next()) {
      starts_.push_back(at);
    }
  }

  std::int64_t size() const { return starts_.empty() ? std::ssize(text_) : std::ssize(starts_) - 1; }

  /// `count` characters from the one at `first`, counted from 0.
  std::string slice(std::int64_t first, std::int64_t count) const {
    first = std::clamp<std::int64_t>(first, 0, size());
    const std::size_t start = offset(first);
    return text_.substr(start, offset(first + std::clamp<std::int64_t>(count, 0, size() - first)) - start);
  }

 private:
  std::size_t offset(std::int64_t index) const {
    return static_cast<std::size_t>(starts_.empty() ? index : starts_[static_cast<std::size_t>(index)]);
  }

  std::string text_;
  std::vector<std::int32_t> starts_;
};

Value upper(const Arguments& a, const Context& /*context*/) {
  const std::string text = a[0].text();
  return is_ascii(text) ? ascii_upper(text) : narrow(wide(text).toUpper(icu::Locale::getRoot()));
}

Value lower(const Arguments& a, const Context& /*context*/) {
  const std::string text = a[0].text();
  return is_ascii(text) ? ascii_lower(text) : narrow(wide(text).toLower(icu::Locale::getRoot()));
}

Value to_ascii(const Arguments& a, const Context& /*context*/) {
  if (is_ascii(a[0].text())) {
    return a[0];
  }
  // Outside a Greek word, mu is the prefix micro. Unicode's rule would make milligrams of micrograms.
  constexpr const char16_t* kRules =
      uR"(\u03BC } [:Greek:] > \u03BC; [:Greek:] { \u03BC > \u03BC; [\u03BC\u00B5] > u; ::Any-Latin; ::Latin-ASCII;)";
  UErrorCode status = U_ZERO_ERROR;
  UParseError unused{};
  thread_local const std::unique_ptr<icu::Transliterator> latin(
      icu::Transliterator::createFromRules("ascii", kRules, UTRANS_FORWARD, unused, status));
  require_icu(latin ? status : U_MISSING_RESOURCE_ERROR);
  icu::UnicodeString text = wide(a[0].text());
  latin->transliterate(text);
  return narrow(text);
}

Value substring(const Arguments& a, const Context& /*context*/) {
  const Characters text(a[0].text());
  const std::int64_t start = a[1].integer();
  if (start == 0) {
    throw Fault("substring() counts from 1");
  }
  return text.slice(start > 0 ? start - 1 : text.size() + start, a.size() > 2 ? a[2].integer() : text.size());
}

Value right(const Arguments& a, const Context& /*context*/) {
  const Characters text(a[0].text());
  const auto count = std::clamp<std::int64_t>(a[1].integer(), 0, text.size());
  return text.slice(text.size() - count, count);
}

std::string padding(const Arguments& a) {
  const std::string fill = a.size() > 2 ? a[2].text() : " ";
  const std::int64_t width = a[1].integer();
  if (Characters(fill).size() != 1 || width > kWidest) {
    throw Fault("padding takes one character and a width of at most 1000000");
  }
  std::string result;
  for (std::int64_t length = Characters(a[0].text()).size(); length < width; ++length) {
    result += fill;
  }
  return result;
}

Value concat(const Arguments& a, const Context& /*context*/) {
  std::string text;
  for (const Value& value : a) {
    text += value.text();
  }
  return text;
}

Value extract(const Pattern& pattern, const Arguments& a, const Context& /*context*/) {
  const auto group = a.size() > 2
                         ? std::optional(static_cast<int>(std::clamp<std::int64_t>(a[2].integer(), -1, kWidest)))
                         : std::nullopt;
  auto found = pattern.extract(a[0].text(), group);
  return found ? Value(std::move(*found)) : Value();
}

Pattern compile_pattern(const std::string& source) { return Pattern(source); }

}  // namespace

FunctionGroup text_functions() {
  using enum Function::Takes;
  using A = const Arguments&;
  using C = const Context&;
  return {
      "Text",
      {
          {"upper(text)", "In capitals.", kPresent, upper},
          {"lower(text)", "In small letters.", kPresent, lower},
          {"title(text)", "Each word with a capital first.", kPresent,
           [](A a, C) -> Value { return narrow(wide(a[0].text()).toTitle(nullptr, icu::Locale::getRoot())); }},
          {"ascii(text)", "Spelled in ASCII where Unicode has a rule for it: `Müller` becomes `Muller`, and `µg` `ug`.",
           kPresent, to_ascii},
          {"trim(text)", "Without white space at either end.", kPresent,
           [](A a, C) -> Value { return narrow(wide(a[0].text()).trim()); }},
          {"length(text)", "The number of characters. A letter with its accents is one.", kValues,
           [](A a, C) -> Value { return Decimal(Characters(a[0].text()).size()); }},
          {"substring(text, start, count?)", "From character `start`, counted from 1, or from the end if negative.",
           kPresent, substring},
          {"left(text, count)", "The first characters.", kPresent,
           [](A a, C) -> Value { return Characters(a[0].text()).slice(0, a[1].integer()); }},
          {"right(text, count)", "The last characters.", kPresent, right},
          {"pad_left(text, width, fill?)", "Filled on the left, by default with spaces. Empty stays empty.", kPresent,
           [](A a, C) -> Value { return padding(a) + a[0].text(); }},
          {"pad_right(text, width, fill?)", "Filled on the right.", kPresent,
           [](A a, C) -> Value { return a[0].text() + padding(a); }},
          {"concat(texts...)", "One after the other.", kValues, concat},
          {"text(value)", "As plain text, without its type or structure.", kValues, concat},
          {"replace(text, old, new)", "With every `old` replaced.", kPresent,
           [](A a, C) -> Value { return boost::replace_all_copy(a[0].text(), a[1].text(), a[2].text()); }},
          {"contains(text, part)", "Whether `part` is in it.", kValues,
           [](A a, C) -> Value { return a[0].text().find(a[1].text()) != std::string::npos; }},
          {"starts_with(text, part)", "Whether it starts with `part`.", kValues,
           [](A a, C) -> Value { return a[0].text().starts_with(a[1].text()); }},
          {"ends_with(text, part)", "Whether it ends with `part`.", kValues,
           [](A a, C) -> Value { return a[0].text().ends_with(a[1].text()); }},
          {.signature = "matches(text, regex)",
           .help = "Whether the RE2 pattern is found in it. Anchor it with `^` and `$` to match the whole.",
           .takes = kValues,
           .prepare =
               with_compiled(1, compile_pattern, [](const Pattern& p, A a, C) { return p.found_in(a[0].text()); })},
          {.signature = "extract(text, regex, group?)",
           .help = "The first match's first group, or the whole match if there is no group. Empty if none is found.",
           .takes = kPresent,
           .prepare = with_compiled(1, compile_pattern, extract)},
          {.signature = "replace_regex(text, regex, new)",
           .help = "With every match replaced. In `new`, `\\1` is the first group.",
           .takes = kPresent,
           .prepare = with_compiled(1, compile_pattern,
                                    [](const Pattern& p, A a, C) { return p.replace(a[0].text(), a[2].text()); })},
      }};
}

}  // namespace levity
