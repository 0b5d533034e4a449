#include "adapters/file/entry.hpp"

#include "engine/fault.hpp"
#include "engine/support/charset.hpp"
#include "engine/support/text.hpp"

namespace levity::file {
namespace {

/// The value of `encoding` in an XML declaration, or nothing.
std::string_view declared_encoding(std::string_view declaration) {
  const std::size_t opening = declaration.find_first_of("\"'", declaration.find("encoding"));
  if (opening == std::string_view::npos) {
    return {};
  }
  return declaration.substr(opening + 1, declaration.find(declaration[opening], opening + 1) - opening - 1);
}

/// Takes it off the front of `xml`. `<?xml-stylesheet` is something else.
std::string_view take_declaration(std::string_view& xml) {
  constexpr std::string_view kOpening = "<?xml";
  constexpr std::string_view kClosing = "?>";
  const std::size_t end = xml.starts_with(kOpening) ? xml.find(kClosing) : std::string_view::npos;
  if (end == std::string_view::npos || !trim(xml.substr(kOpening.size(), 1)).empty()) {
    return {};
  }
  const std::string_view declaration = xml.substr(0, end + kClosing.size());
  xml.remove_prefix(declaration.size());
  return declaration;
}

}  // namespace

std::string_view line_end_of(std::string_view text) {
  if (text.ends_with("\r\n")) {
    return "\r\n";
  }
  if (text.ends_with('\r')) {
    return "\r";
  }
  return text.ends_with('\n') ? "\n" : "";
}

std::string heading_of(Document& document) {
  const std::string heading = document.heading("");
  const bool open = !heading.empty() && heading != kByteOrderMark && line_end_of(heading).empty();
  return open ? heading + '\n' : heading;
}

std::string entry_of(Document& document, std::string_view start, const std::optional<std::string>& separator) {
  const std::string_view format = document.format();
  if (format == "bytes") {
    return document.entry(start) + separator.value_or("");
  }
  std::string entry;
  if (format == "json") {
    document.append_json(entry);
    entry += '\n';
  } else {
    entry = document.entry(start);
  }
  entry.erase(0, entry.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  if (entry.empty()) {
    return entry;  // A table with no rows.
  }
  // Blank lines at the end are part of a text, and mean nothing in any other format.
  const std::size_t length =
      format == "text" ? entry.size() - line_end_of(entry).size() : entry.find_last_not_of("\r\n") + 1;
  const std::string end = separator.value_or(std::string(line_end_of(entry)));
  entry.resize(length);
  return entry += end;
}

std::string element_of(Document& document, const std::optional<std::string>& separator) {
  const Bytes bytes = document.bytes();
  MarkReader mark;
  std::string unmarked;
  mark.feed(*bytes, true, unmarked);
  std::string_view xml = trim(unmarked);
  const std::string_view encoding = declared_encoding(take_declaration(xml));
  const auto charset = mark.marked() ? std::nullopt : Charset::find(encoding);
  const auto element = charset.value_or(Charset()).decode(trim(xml));
  if (!element || element->find('\0') != std::string::npos) {
    throw Fault("the XML is not in the encoding that it declares, so it cannot join a batch in UTF-8");
  }
  return *element + separator.value_or("\n");
}

}  // namespace levity::file
