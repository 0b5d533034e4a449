#include "parsers/lineage.hpp"

#include <utility>

namespace levity {
namespace {

std::shared_ptr<const Document> earlier_of(const Document& document) {
  const auto* successor = dynamic_cast<const Successor*>(&document);
  return successor == nullptr ? nullptr : successor->earlier;
}

std::unique_ptr<Document> after(std::shared_ptr<const Document> earlier, std::unique_ptr<Document> document) {
  if (auto* successor = dynamic_cast<Successor*>(document.get())) {
    successor->earlier = std::move(earlier);
  }
  return document;
}

/// Exchanges two documents for as long as it lives.
class Loan {
 public:
  Loan(Message& message, std::unique_ptr<Document> lent)
      : message_(message), own_(std::exchange(message.document, std::move(lent))) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { message_.document = std::move(own_); }

 private:
  Message& message_;
  std::unique_ptr<Document> own_;
};

}  // namespace

std::unique_ptr<Document> with_past_of(const Document& whole, std::unique_ptr<Document> part) {
  return after(earlier_of(whole), std::move(part));
}

// No path could reach an old document of the same format, so that is let go.
std::unique_ptr<Document> succeeding(const std::shared_ptr<const Document>& old, std::unique_ptr<Document> next) {
  std::shared_ptr<const Document> earlier = old->format() == next->format() ? earlier_of(*old) : old;
  return after(std::move(earlier), std::move(next));
}

void replace_document(Message& message, std::unique_ptr<Document> next) {
  message.document = succeeding(std::move(message.document), std::move(next));
}

std::optional<Value> read_earlier(Message& message, bool (*fits)(const Document&), FunctionRef<Value()> read) {
  for (auto earlier = earlier_of(*message.document); earlier; earlier = earlier_of(*earlier)) {
    if (fits(*earlier)) {
      const Loan loan(message, earlier->copy());
      return read();
    }
  }
  return std::nullopt;
}

}  // namespace levity
