#include "channels/config/wiring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/support/text.hpp"

namespace levity::config {

void Wiring::add(const ChannelDefinition& channel, const Node& node) {
  const SourceFactory& source = channel.source;
  if (channel.enabled && !source.claim.empty()) {
    if (const auto [owner, fresh] = claims_.emplace(source.claim, channel.name); !fresh) {
      diagnostics_.add(
          {node.find_key("source")->place, fmt::format("the channel `{}` has {} too", owner->second, source.claim)});
    }
  }
  Vertex& vertex = channels_[channel.name];
  vertex.takes_wires = source.internal || !source.open;
  for (const DestinationDefinition& destination : channel.destinations) {
    const Node& all = *node.find("destinations");
    if (!destination.factory.feeds.empty()) {
      vertex.wires.push_back({destination.factory.feeds, all.find_key(destination.name)->place});
    }
    if (destination.response) {
      vertex.wires.push_back({destination.response->channel, all.find(destination.name)->find_key("response")->place});
    }
  }
}

void Wiring::check(bool whole) {
  for (const auto& [name, vertex] : channels_) {
    for (const Wire& wire : vertex.wires) {
      check_target(wire, whole);
    }
    std::vector<std::string> path;
    find_loops(name, path);
  }
}

void Wiring::check_target(const Wire& wire, bool whole) {
  const auto target = channels_.find(wire.to);
  if (target == channels_.end() && whole) {
    diagnostics_.add(
        {wire.place, fmt::format("there is no channel `{}`", wire.to), suggest(wire.to, keys_of(channels_))});
  } else if (target != channels_.end() && !target->second.takes_wires) {
    diagnostics_.add({wire.place, fmt::format("the channel `{}` takes no messages from other channels", wire.to),
                      "its source must be `channel:`"});
  }
}

void Wiring::find_loops(const std::string& name, std::vector<std::string>& path) {
  const auto vertex = channels_.find(name);
  if (vertex == channels_.end() || std::exchange(vertex->second.visited, true)) {
    return;
  }
  path.push_back(name);
  for (const Wire& wire : vertex->second.wires) {
    if (const auto start = std::ranges::find(path, wire.to); start != path.end()) {
      diagnostics_.add({wire.place, fmt::format("these channels form a loop: {} -> {}",
                                                fmt::join(start, path.end(), " -> "), wire.to)});
    }
    find_loops(wire.to, path);
  }
  path.pop_back();
}

}  // namespace levity::config
