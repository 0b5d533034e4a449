#pragma once

#include "channels/pipeline.hpp"

/// From a destination's response to messages, and from a message to an answer. None of it needs a store. The steps'
/// Fault and TryLater pass through.
namespace levity {

/// Of a channel that has one.
const ReplyDefinition& reply_in(const ChannelDefinition& channel);

/// What steps that run on a response read as `meta`: what came with it, its `code`, and then the rest of the origin's.
Received origin_of_response(const Received& origin, const Report& report);

/// The response as a message, with the variables of the one that was sent.
Message read_response(const ChannelDefinition& channel, const ResponseRules& rules, const Report& report,
                      const Message& sent);

/// These throw Fault if steps have made several messages of a request or of its answer.
void check_single(std::size_t count);
Message& sole_message(std::vector<Message>& messages);

/// The answer that `message` is, after the steps of `reply`.
Response answer_with(const ReplyDefinition& reply, const Pipeline& pipeline, Message& message);

}  // namespace levity
