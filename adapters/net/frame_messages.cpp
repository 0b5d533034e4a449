#include "adapters/net/frame_messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "adapters/polling/arrivals.hpp"

namespace levity::net {

std::vector<Arrival> messages_in(std::string_view frame, const Format& format, const CharsetRules& charsets,
                                 const Log& log, const TextPairs& meta) {
  std::vector<Arrival> messages;
  std::size_t bytes = 0;
  polling::ArrivalReader(format, charsets, log, meta).feed(frame, true, [&](Arrival arrival) {
    bytes += arrival.content->size();
    for (const auto& [name, value] : arrival.meta) {
      bytes += value.size();
    }
    if (messages.size() == kMostInFrame || bytes > frame.size() + kMostAddedToFrame) {
      throw Fault(fmt::format("the frame has more than {} messages", messages.size()));
    }
    if (arrival.kind == Arrival::Kind::kRejected) {
      const auto line = std::ranges::find(arrival.meta, "line", &TextPairs::value_type::first);
      throw Fault(fmt::format("line {}: {}", line->second, arrival.cause));
    }
    messages.push_back(std::move(arrival));
  });
  return messages;
}

}  // namespace levity::net
