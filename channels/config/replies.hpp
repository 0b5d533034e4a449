#pragma once

#include "channels/definition.hpp"

/// The options `reply` and `response`. These throw OptionFault.
namespace levity::config {

/// `channel` has its source and destinations already.
ReplyDefinition reply_of(const Options& reply, const ChannelDefinition& channel);

ResponseRoute response_of(const Options& response, const DestinationFactory& destination);

}  // namespace levity::config
