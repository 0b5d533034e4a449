#include "parsers/xml/splitter.hpp"

#include <algorithm>

#include "parsers/xml/markup.hpp"
#include "parsers/xml/source.hpp"

namespace levity::xml {
namespace {

/// Where the second document starts, or zero. That is at a declaration, even if the first document is cut short, or at
/// an element or a DOCTYPE after the first root.
std::size_t second_document(std::string_view text) {
  using enum Markup::Kind;
  std::size_t depth = 0;
  bool rooted = false;
  for (Markup markup = next_markup(text, 0); markup.kind != kNone; markup = next_markup(text, markup.end)) {
    const bool opens = markup.kind == kStart || markup.kind == kEmpty;
    if (rooted && (markup.kind == kDeclaration || (depth == 0 && (opens || markup.kind == kDoctype)))) {
      return markup.begin - (text.substr(0, markup.begin).ends_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
    }
    rooted = rooted || opens;
    depth += markup.kind == kStart ? 1 : 0;
    depth -= markup.kind == kEnd && depth > 0 ? 1 : 0;
  }
  return 0;
}

class Documents final : public Splitter {
 public:
  Documents() { mark = Mark::kLeave; }

  std::size_t take(std::string_view pending, bool last, RecordVisitor visit) override {
    std::string_view rest = pending;
    while (const std::size_t length = is_wide(rest) ? 0 : second_document(rest)) {
      visit({rest.substr(0, length), line_});
      line_ += static_cast<std::size_t>(std::ranges::count(rest.substr(0, length), '\n'));
      rest.remove_prefix(length);
    }
    if (!last) {
      return pending.size() - rest.size();
    }
    visit({rest, line_});
    return pending.size();
  }

 private:
  std::size_t line_ = 1;
};

}  // namespace

std::unique_ptr<Splitter> make_splitter() { return std::make_unique<Documents>(); }

}  // namespace levity::xml
