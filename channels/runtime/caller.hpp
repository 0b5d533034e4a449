#pragma once

#include "channels/runtime/sender.hpp"

namespace levity {

/// A request on its way to an answer.
struct Call {
  Job job;
  Deadline deadline;
  /// What the channel's steps gave: one message.
  std::vector<Message> outputs = {};
  Response response = {};
  /// What the answering destination was sent and has responded.
  std::vector<Outcome> outcomes = {};
  /// What steps have remembered. It is kept only if the request is answered.
  std::vector<StateEntry> state = {};
};

/// Runs work that makes the answer to a request. What it throws becomes a negative response: of `kind`, unless the
/// work is to be tried later, which a request never is.
Response respond_by(Response::Kind kind, FunctionRef<Response()> work);

/// Takes `message` through the steps of the channel's `reply`. Throws as they do.
Response make_answer(Services& services, const ChannelDefinition& channel, const Received& origin, Message message,
                     Memory& memory);

/// Sends requests to the destination that answers them, once each and not after their deadline. One thread uses it.
class Caller {
 public:
  Caller(Services& services, const ChannelDefinition& channel, const DestinationDefinition& destination, LaneKey key)
      : services_(services),
        channel_(channel),
        destination_(destination),
        key_(key),
        sender_(services, channel, destination, key) {}

  /// Gives the call its response, and its outcomes and state.
  void call(Call& call);

 private:
  Response send(Call& call, Message& request, Memory& memory);
  Response answer(const Outgoing& sent, const Report& report, Memory& memory);

  Services& services_;
  const ChannelDefinition& channel_;
  const DestinationDefinition& destination_;
  LaneKey key_;
  Sender sender_;
};

}  // namespace levity
