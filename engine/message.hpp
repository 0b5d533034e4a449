#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "engine/document.hpp"
#include "engine/support/bytes.hpp"
#include "engine/support/clock.hpp"
#include "engine/support/json.hpp"
#include "engine/values/value.hpp"

namespace levity {

/// Grows with each message that a store takes in, and is never reused.
using MessageId = std::uint64_t;

/// A message as it came in. It never changes.
struct Received {
  MessageId id = 0;
  Time time;
  /// What the source knew of it, read as `meta.NAME`.
  TextPairs meta;
  Bytes content;
};
using ReceivedPtr = std::shared_ptr<const Received>;

/// A message on its way through steps. One thread uses it at a time.
struct Message {
  std::unique_ptr<Document> document;
  std::map<std::string, Value, std::less<>> variables = {};

  Message copy() const { return {document->copy(), variables}; }

  /// About how much memory it holds besides the bytes that came in.
  std::size_t footprint() const {
    std::size_t bytes = document->footprint();
    for (const auto& [name, value] : variables) {
      bytes += value.footprint();
    }
    return bytes;
  }
};

}  // namespace levity
