#include "parsers/json/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/parse.hpp>
#include <limits>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity::json {
namespace {

constexpr auto kNowhere = std::string_view::npos;

/// Boost.JSON's handler, which takes everything and keeps nothing.
struct Ignore {
  static constexpr std::size_t max_object_size = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;

  using Text = boost::json::string_view;
  using Error = boost::json::error_code;
  static constexpr auto kMark = [](Error&) { return true; };
  static constexpr auto kCount = [](std::size_t, Error&) { return true; };
  static constexpr auto kPart = [](Text, Error&) { return true; };
  static constexpr auto kString = [](Text, std::size_t, Error&) { return true; };
  static constexpr auto kNumber = [](auto, Text, Error&) { return true; };

  static constexpr auto on_document_begin = kMark, on_document_end = kMark, on_object_begin = kMark,
                        on_array_begin = kMark, on_null = kMark;
  static constexpr auto on_object_end = kCount, on_array_end = kCount, on_bool = kCount;
  static constexpr auto on_number_part = kPart, on_comment_part = kPart, on_comment = kPart;
  static constexpr auto on_key_part = kString, on_key = kString, on_string_part = kString, on_string = kString;
  static constexpr auto on_int64 = kNumber, on_uint64 = kNumber, on_double = kNumber;
};

std::string cause_of(const boost::json::error_code& code, std::string_view before, std::string_view rest) {
  using boost::json::error;
  if (code == error::too_deep) {
    return fmt::format("it is nested more than {} deep", kDeepest);
  }
  if (code == error::incomplete) {
    return before.empty() ? "it is empty" : "it ends too soon";
  }
  if (!code) {
    return "more follows its end";
  }
  if (code != error::syntax) {
    return code.message();
  }
  if (before.ends_with(',') && (rest.starts_with('}') || rest.starts_with(']'))) {
    return "a comma has nothing after it";
  }
  if (rest.starts_with('\'')) {
    return "strings need double quotes";
  }
  return rest.starts_with('/') ? "it has no comments" : "this cannot stand here";
}

/// These two give what is just past the end, or nullptr.
const char* end_of_string(const char* next, const char* end) {
  for (++next; next != end; ++next) {
    if (*next == '"') {
      return next + 1;
    }
    if (*next == '\\' && next + 1 != end) {
      ++next;
    }
  }
  return nullptr;
}

const char* end_of_brackets(const char* next, const char* end) {
  for (std::size_t depth = 0; next != nullptr && next != end;) {
    const char c = *next;
    next = c == '"' ? end_of_string(next, end) : next + 1;
    if (c == '{' || c == '[') {
      ++depth;
    } else if ((c == '}' || c == ']') && --depth == 0) {
      return next;
    }
  }
  return nullptr;
}

bool ends_word(char c) { return c == ',' || c == '}' || c == ']' || c == '{' || c == '[' || is_space(c); }

void new_line(std::string& out, std::size_t indent, std::size_t depth) {
  if (indent > 0) {
    out.append(1, '\n').append(indent * depth, ' ');
  }
}

}  // namespace

void validate(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = kDeepest;
  boost::json::basic_parser<Ignore> parser(options);
  boost::json::error_code error;
  const std::size_t taken = parser.write_some(false, text.begin(), text.size(), error);
  if (!error && taken == text.size()) {
    return;
  }
  const std::string_view before = text.substr(0, taken);
  const std::string_view rest = text.substr(taken);
  throw Fault(fmt::format("not JSON at line {}, column {} of the message: {}", 1 + std::ranges::count(before, '\n'),
                          taken - before.rfind('\n'), cause_of(error, trim(before), rest)),
              rest.empty() ? "" : quote(rest));
}

std::size_t end_of_value(std::string_view text, std::size_t at) {
  const char* next = &text[at];
  if (*next == '"') {
    next = end_of_string(next, text.end());
  } else if (*next == '{' || *next == '[') {
    next = end_of_brackets(next, text.end());
  } else {
    next = std::find_if(next + 1, text.end(), ends_word);
  }
  return next == nullptr ? kNowhere : static_cast<std::size_t>(next - text.begin());
}

std::string decode_string(std::string_view quoted) {
  if (quoted.find('\\') == kNowhere) {
    return std::string(quoted.substr(1, quoted.size() - 2));
  }
  return std::string(std::string_view(boost::json::parse(quoted).as_string()));
}

void append_formatted(std::string& out, std::string_view text, std::size_t indent) {
  std::size_t depth = 0;
  for (std::size_t at = skip_space(text, 0); at < text.size();) {
    const char c = text[at];
    const bool opens = c == '{' || c == '[';
    const bool closes = c == '}' || c == ']';
    const std::size_t end = opens || closes || c == ',' || c == ':' ? at + 1 : end_of_value(text, at);
    if (closes && out.back() != '{' && out.back() != '[') {
      new_line(out, indent, --depth);
    }
    out += text.substr(at, end - at);
    at = skip_space(text, end);
    if (c == ',' || (opens && text[at] != '}' && text[at] != ']')) {
      new_line(out, indent, depth += opens ? 1 : 0);
    } else if (c == ':' && indent > 0) {
      out += ' ';
    }
  }
}

}  // namespace levity::json
