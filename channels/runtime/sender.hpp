#pragma once

#include <memory>
#include <span>
#include <vector>

#include "channels/definition.hpp"
#include "channels/runtime/services.hpp"

namespace levity {

/// Outgoing::key for the part that an outcome is about.
std::uint64_t key_of(const Received& origin, const Outcome& outcome);

/// Notes one more attempt in `outcome`, with what came of it. The status stays.
void note_attempt(Outcome& outcome, Report report, Time now);

/// One thread's use of a destination.
class Sender {
 public:
  using RefusedLate = decltype(DestinationContext::refused_late);

  Sender(Services& services, const ChannelDefinition& channel, const DestinationDefinition& definition, LaneKey key,
         RefusedLate refused_late = {});

  /// Opens it if need be. Throws TryLater.
  Destination& destination();
  /// It is nullptr if it is not open.
  Destination* opened() const { return destination_.get(); }

  /// What the destination throws becomes a report on the first message.
  std::vector<Report> deliver(std::span<const Outgoing> batch);

  /// Passes the last response to a message on to the channel that `response:` names, and waits for that.
  /// Gives what its steps have remembered, or nothing if stopping or the message's deadline came first.
  std::optional<std::vector<StateEntry>> pass_on(const Outgoing& sent, const Report& report);

 private:
  void forward_response(const ResponseRoute& route, const Outgoing& sent, const Report& report, Memory& memory);
  void forward_all(const std::string& channel, std::span<const Forwarded> messages);

  Services& services_;
  const ChannelDefinition& channel_;
  const DestinationDefinition& definition_;
  LaneKey key_;
  std::string queue_name_;
  Log log_;
  RefusedLate refused_late_;
  std::unique_ptr<Destination> destination_;
};

}  // namespace levity
