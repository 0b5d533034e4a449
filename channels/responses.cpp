#include "channels/responses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "engine/support/http_status.hpp"
#include "engine/support/text.hpp"

namespace levity {

const ReplyDefinition& reply_in(const ChannelDefinition& channel) {
  if (!channel.reply) {
    throw std::logic_error("this channel gives no answers");
  }
  return *channel.reply;
}

Received origin_of_response(const Received& origin, const Report& report) {
  Received extended{origin.id, origin.time, report.reply_meta, origin.content};
  extended.meta.emplace_back("code", report.code);
  // A header that the response lacks must not be read from the request.
  std::ranges::copy_if(origin.meta, std::back_inserter(extended.meta),
                       [](const auto& entry) { return entry.first != "code" && !entry.first.starts_with("header."); });
  return extended;
}

Message read_response(const ChannelDefinition& channel, const ResponseRules& rules, const Report& report,
                      const Message& sent) {
  const auto named = channel.plain_formats.find(report.reply_format);
  FormatPtr format = named == channel.plain_formats.end() ? channel.plain_formats.at("bytes") : named->second;
  if (report.reply.empty()) {
    format = channel.plain_formats.at("text");
  } else if (rules.format) {
    format = rules.format;
  }
  return {format->parse(share(report.reply), {std::nullopt, channel.charsets.fallback}), sent.variables};
}

void check_single(std::size_t count) {
  if (count != 1) {
    throw Fault(fmt::format("steps have made {} messages of a request or its answer, which must stay one", count));
  }
}

Message& sole_message(std::vector<Message>& messages) {
  check_single(messages.size());
  return messages.front();
}

Response answer_with(const ReplyDefinition& reply, const Pipeline& pipeline, Message& message) {
  Run run = pipeline.replying();
  Response response{Response::Kind::kAnswered, message.document->bytes(), std::string(message.document->format())};
  if (reply.status) {
    response.status = reply.status->value({message, run}).text();
    if (!http_status(response.status)) {
      throw Fault("reply.status is not a number from 200 to 599", quote(response.status));
    }
  }
  for (const auto& [name, value] : reply.headers) {
    response.headers.emplace_back(name, value.value({message, run}).text());
  }
  return response;
}

}  // namespace levity
