#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <list>
#include <vector>

#include "adapters/file/envelope.hpp"
#include "engine/fault.hpp"
#include "engine/support/text.hpp"
#include "parsers/hl7/compose.hpp"
#include "parsers/hl7/document.hpp"

namespace levity::file {
namespace {

/// In standard notation, with nothing in FHS-2 and BHS-2.
using Lines = std::vector<std::string>;

constexpr std::size_t kNameLength = 3;

Lines lines_of(const Template& text, const Context& context) {
  Lines lines;
  text.fill(context, [&](Pieces filled) {
    std::list<std::string> literals;
    std::vector<Piece> pieces(filled.begin(), filled.end());
    for (Piece& piece : pieces) {
      boost::replace_all(literals.emplace_back(piece.literal), R"(HS|^~\&)", "HS|");
      piece.literal = literals.back();
    }
    lines = hl7::compose_segments(pieces);
  });
  return lines;
}

std::string name_of(const std::string& line) { return line.substr(0, line.find('|')); }

/// The reader takes any other segment between messages for a part of one, or for a stray.
void check_names(const Lines& lines, const std::string& first, const std::string& second) {
  Lines names;
  std::ranges::transform(lines, std::back_inserter(names), name_of);
  if (!names.empty() && names != Lines{first} && names != Lines{second} && names != Lines{first, second}) {
    throw Fault(
        fmt::format("an HL7 batch has {}, {} or both here, in that order, and no other segment", first, second));
  }
}

bool has(const Lines& lines, const std::string& name) {
  return std::ranges::any_of(lines, [&](const std::string& line) { return name_of(line) == name; });
}

/// `MSH|^~\&` as the message has it, without the name.
std::string declaration_of(hl7::Fields& fields) {
  const hl7::Segments& segments = fields.segments();
  const std::size_t length = segments.delimiters().declaration_length();
  return std::string(segments.text(hl7::kHeader).substr(kNameLength, length - kNameLength));
}

std::string written_header(const std::string& line, hl7::Fields& fields) {
  const std::string rest = line.substr(std::min(line.size(), kNameLength + 1));
  if (!rest.empty() && !rest.starts_with('|')) {
    throw Fault(R"(FHS and BHS must go on with |^~\&; the messages' own delimiters are written in their place)");
  }
  return name_of(line) + declaration_of(fields) + fields.to_raw(rest.empty() ? "|" : rest);
}

/// What follows the name in FHS and BHS: the sender and receiver of MSH-3 to MSH-6, the time, and the control id.
std::string usual_fields(hl7::Fields& fields, const Contents& contents, const Run& run) {
  constexpr int kSendingApplication = 3;
  constexpr int kReceivingFacility = 6;
  std::string text = declaration_of(fields);
  const char separator = text.front();
  for (int field = kSendingApplication; field <= kReceivingFacility; ++field) {
    text.append(1, separator).append(fields.raw(hl7::kHeader, {field}));
  }
  return text + fields.to_raw(fmt::format("|{}||||{}", Timestamp(run.origin.time, run.zone).text(), contents.id));
}

}  // namespace

Envelope hl7_envelope(const Wrapping& wrapping, const Contents& contents, const Context& context) {
  hl7::Fields& fields = dynamic_cast<hl7::Hl7Document&>(*context.message.document).fields;
  const Lines header = wrapping.header ? lines_of(*wrapping.header, context) : Lines{"FHS", "BHS"};
  Lines trailer = wrapping.trailer ? lines_of(*wrapping.trailer, context) : Lines();
  check_names(header, "FHS", "BHS");
  check_names(trailer, "BTS", "FTS");
  if (header.empty() && !trailer.empty()) {
    throw Fault("an HL7 batch that has a trailer needs a header");
  }
  if (has(header, "BHS") && !has(trailer, "BTS")) {
    trailer.insert(trailer.begin(), fmt::format("BTS|{}", contents.count));
  }
  if (has(header, "FHS") && !has(trailer, "FTS")) {
    trailer.emplace_back("FTS|1");
  }
  Envelope envelope;
  const std::string usual = wrapping.header ? "" : usual_fields(fields, contents, context.run);
  for (const std::string& line : header) {
    envelope.top.append(wrapping.header ? written_header(line, fields) : line + usual).append(contents.line_end);
  }
  for (const std::string& line : trailer) {
    envelope.bottom.append(fields.to_raw(line)).append(contents.line_end);
  }
  return envelope;
}

}  // namespace levity::file
