#pragma once

#include <string>
#include <string_view>

#include "adapters/http/server/request.hpp"
#include "engine/source.hpp"

/// How what became of a request is put in HTTP.
namespace levity::http::server {

/// `id` is that of the request, if it was stored.
HttpReply refusal_reply(const Refusal& refusal, MessageId id = 0);

/// 503: the request goes no further, and the client should come again.
HttpReply unavailable_reply(const std::string& cause, MessageId id = 0);

/// For `count` messages that are stored, of which some may have failed the channel's steps.
HttpReply stored_reply(MessageId first, std::size_t count, const Failures& failures);

/// Puts HL7's acknowledgements in place of a reply's JSON. `charset` is the one that the request named.
void acknowledge(HttpReply& reply, std::string acks, std::string_view charset);

/// For a channel with `reply:`.
HttpReply answer_reply(const Response& response, std::string_view method);

}  // namespace levity::http::server
