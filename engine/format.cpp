#include "engine/format.hpp"

namespace levity {
namespace {

class WholeFile final : public Splitter {
 public:
  WholeFile() { mark = Mark::kLeave; }

  std::size_t take(std::string_view pending, bool last, RecordVisitor visit) override {
    if (!last) {
      return 0;
    }
    visit({pending});
    return pending.size();
  }
};

}  // namespace

std::unique_ptr<Splitter> Format::splitter(const CharsetRules& /*charsets*/) const {
  return std::make_unique<WholeFile>();
}

PathPtr Format::compile(Scanner& /*scanner*/, FunctionRef<Expression()> /*condition*/) const { return nullptr; }

std::unique_ptr<Document> convert(Document& document, const Format& format) {
  auto converted = document.give_to(format);
  return converted ? std::move(converted) : format.take_from(document);
}

}  // namespace levity
