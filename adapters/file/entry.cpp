#include "adapters/file/entry.hpp"

#include "engine/support/charset.hpp"
#include "engine/support/text.hpp"
#include "parsers/xml/document.hpp"
#include "parsers/xml/markup.hpp"

namespace levity::file {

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
  const Bytes whole = xml::XmlDocument::of(document).text();
  std::string_view text = *whole;
  if (const xml::Markup first = xml::next_markup(text, 0); first.kind == xml::Markup::Kind::kDeclaration) {
    text.remove_prefix(first.end);
  }
  return std::string(trim(text)) + separator.value_or("\n");
}

}  // namespace levity::file
