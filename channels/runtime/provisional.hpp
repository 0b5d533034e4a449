#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "engine/store/records.hpp"

namespace levity {

/// A lane's latest deliveries that a refusal may still take back.
class Provisional {
 public:
  static constexpr std::size_t kMost = 10'000;

  void add(std::uint64_t key, const Outcome& delivered);
  /// Gives the outcome once, with its place and its attempts, and without its content.
  std::optional<Outcome> take(std::uint64_t key);

 private:
  struct Delivery {
    std::uint64_t key;
    MessageId message;
    Sequence sequence;
    Part part;
    std::uint32_t attempts;
    Time first_tried;
  };

  std::deque<Delivery> deliveries_;
};

}  // namespace levity
