#include "parsers/hl7/document.hpp"

#include <fmt/format.h>

#include "engine/support/text.hpp"
#include "parsers/hl7/json.hpp"

namespace levity::hl7 {

void Hl7Document::append_json(std::string& out) { hl7::append_json(fields, out); }

std::string Hl7Document::entry(std::string_view /*start*/) {
  const Bytes content = bytes();
  return content->ends_with('\r') ? *content : *content + '\r';
}

std::vector<std::string> Hl7Document::warnings() {
  std::vector<std::string> found;
  Segments& segments = fields.segments();
  if (fields.encoding().basis == Encoding::Basis::kUnknownName) {
    found.push_back(
        fmt::format("MSH-18 names an unknown character set, {}; it is read as UTF-8 unless `charset:` names another",
                    quote(fields.raw(kHeader, {kCharsetField}))));
  }
  if (segments.saw_doubtful_lf()) {
    found.emplace_back("MSH ends in CR, so line feeds are data, although one is followed by what looks like a segment");
  }
  for (SegmentId id = kHeader; id != kNoSegment; id = segments.next(id)) {
    if (segments.name(id) == kNoName) {
      found.push_back("a line is not a segment; it passes through, but no path reads it: " + quote(segments.text(id)));
      break;
    }
  }
  const std::string declaration(segments.text(kHeader).substr(0, segments.delimiters().declaration_length()));
  for (SegmentId id = kHeader; id != kNoSegment; id = segments.next(id)) {
    if (segments.text(id).find(declaration, 1) != std::string_view::npos) {
      found.emplace_back("a segment has another MSH inside it; two messages may be joined without a line end");
      break;
    }
  }
  return found;
}

std::optional<Zone> Hl7Document::zone() {
  const auto sent = Timestamp::parse(fields.raw(kHeader, {7, 1, 1}), Zone(std::chrono::minutes(0)));
  return sent ? sent->written_zone() : std::nullopt;
}

}  // namespace levity::hl7
