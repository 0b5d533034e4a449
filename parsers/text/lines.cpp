#include "parsers/text/lines.hpp"

#include <algorithm>

#include "engine/support/text.hpp"
#include "parsers/text/encoding.hpp"

namespace levity::text {
namespace {

class LineSplitter final : public Splitter {
 public:
  explicit LineSplitter(std::size_t skipped) : skipped_(skipped) {}

  std::size_t take(std::string_view pending, bool last, RecordVisitor visit) override {
    std::size_t start = 0;
    while (start < pending.size()) {
      const auto* found =
          std::find_if(pending.begin() + start, pending.end(), [](char c) { return c == '\n' || c == '\r'; });
      const std::size_t end = past_line_end(pending, static_cast<std::size_t>(found - pending.begin()), last);
      if (end == std::string_view::npos) {
        break;
      }
      if (const std::string_view line = pending.substr(start, end - start); ++line_ > skipped_ && !trim(line).empty()) {
        visit({line, line_});
      }
      start = end;
    }
    return start;
  }

 private:
  std::size_t skipped_;
  std::size_t line_ = 0;
};

}  // namespace

std::size_t count_line_ends(std::string_view text) {
  auto count = static_cast<std::size_t>(std::ranges::count(text, '\n'));
  for (std::size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1)) {
    count += text.substr(at).starts_with("\r\n") ? 0 : 1;
  }
  return count;
}

std::size_t past_line_end(std::string_view text, std::size_t at, bool last) {
  const std::string_view rest = text.substr(at);
  if (rest.empty() || rest == "\r") {
    return last ? text.size() : std::string_view::npos;
  }
  return at + (rest.starts_with("\r\n") ? 2 : 1);
}

std::string_view without_line_end(std::string_view line) { return line.substr(0, line.find_last_not_of("\r\n") + 1); }

std::unique_ptr<Splitter> line_splitter(const CharsetRules& charsets, std::size_t skipped) {
  auto splitter = std::make_unique<LineSplitter>(skipped);
  splitter->mark = mark_for(charsets);
  splitter->listed = true;
  return splitter;
}

}  // namespace levity::text
