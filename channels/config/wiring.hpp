#pragma once

#include <map>
#include <string>
#include <vector>

#include "channels/config/diagnostics.hpp"
#include "channels/config/yaml.hpp"
#include "channels/definition.hpp"

namespace levity::config {

/// Checks what holds between channels: who sends to whom, and that no two sources claim the same.
class Wiring {
 public:
  explicit Wiring(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  /// `node` is the channel's YAML.
  void add(const ChannelDefinition& channel, const Node& node);
  /// Unless the configuration is `whole`, a channel that is not there may be in another file.
  void check(bool whole);

 private:
  struct Wire {
    std::string to;
    Place place;
  };
  struct Vertex {
    /// Or else its source could not be read, which has been reported.
    bool takes_wires = true;
    std::vector<Wire> wires = {};
    bool visited = false;
  };

  void check_target(const Wire& wire, bool whole);
  /// `path` holds the channels that lead to this one.
  void find_loops(const std::string& name, std::vector<std::string>& path);

  Diagnostics& diagnostics_;
  std::map<std::string, Vertex> channels_;
  std::map<std::string, std::string> claims_;
};

}  // namespace levity::config
