#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "engine/run.hpp"

/// Once a step has given a message another format, paths of the old one still read it as it last stood in that format.
namespace levity {

/// For documents that paths can read.
struct Successor {
  /// What it was made from. Threads share that, so only a copy of it is ever read.
  std::shared_ptr<const Document> earlier;

  /// This document's share of the memory that `earlier` holds.
  std::size_t inherited_footprint() const { return earlier ? earlier->footprint() / earlier.use_count() : 0; }
  /// A time that names no offset goes on meaning what it meant there.
  std::optional<Zone> inherited_zone() const { return earlier ? earlier->copy()->zone() : std::nullopt; }
};

/// Gives a copy or a part the same past as the whole.
std::unique_ptr<Document> with_past_of(const Document& whole, std::unique_ptr<Document> part);

/// Makes `next` a successor of `old`, which nothing may change from now on.
std::unique_ptr<Document> succeeding(const std::shared_ptr<const Document>& old, std::unique_ptr<Document> next);

/// Gives the message `next` as a successor of its document.
void replace_document(Message& message, std::unique_ptr<Document> next);

/// What `read` gives while the message has its latest earlier document that `fits`, or nothing if there is none.
std::optional<Value> read_earlier(Message& message, bool (*fits)(const Document&), FunctionRef<Value()> read);

/// Calls `read` for a path whose documents are of that kind.
template <typename Kind>
Value read_as(const Context& context, const auto& read) {
  const auto fits = [](const Document& document) { return dynamic_cast<const Kind*>(&document) != nullptr; };
  if (!fits(*context.message.document)) {
    if (std::optional<Value> value = read_earlier(context.message, fits, read)) {
      return std::move(*value);
    }
  }
  return read();
}

}  // namespace levity
