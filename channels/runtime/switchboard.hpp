#pragma once

#include <map>
#include <span>
#include <string>

#include "channels/definition.hpp"

namespace levity {

/// Carries messages from lanes into other channels. A message that comes again, as after a crash, is stored once.
class Switchboard {
 public:
  /// `io` runs the sources, and must go on for as long as any lane does.
  explicit Switchboard(boost::asio::io_context& io) : io_(io) {}

  /// Before any lane runs.
  void connect(const ChannelDefinition& channel, Intake& intake) { lines_.try_emplace(channel.name, channel, intake); }

  /// Throws Fault if a channel sends to one that is not there, as when only one file of a folder is run.
  static void check(const Configuration& configuration);

  /// Throws TryLater unless the channel runs.
  void require(const std::string& channel) const;

  /// DestinationContext::forward, for the queue of that name.
  std::size_t forward(const std::string& queue, const std::string& channel, std::span<const Forwarded> messages);

 private:
  struct Line {
    Line(const ChannelDefinition& definition, Intake& entrance) : channel(definition), intake(entrance) {}

    const ChannelDefinition& channel;
    Intake& intake;
  };

  void store(Intake& intake, std::vector<Bookmark> bookmarks, std::vector<Arrival> arrivals);

  boost::asio::io_context& io_;
  std::map<std::string, Line> lines_;
};

}  // namespace levity
