#include "adapters/http/server/replies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <utility>

#include "adapters/http/client/target.hpp"
#include "adapters/http/media.hpp"
#include "engine/support/charset.hpp"
#include "engine/support/http_status.hpp"
#include "engine/support/text.hpp"

namespace levity::http::server {
namespace {

using namespace std::string_view_literals;

constexpr const char* kContentType = "Content-Type";
constexpr const char* kRetrySeconds = "5";

/// A cause may quote bytes that are not text.
std::string json_text(std::string text) {
  if (!is_utf8(text)) {
    std::ranges::replace_if(text, [](unsigned char c) { return c > '~'; }, '?');
  }
  return json_string(text);
}

/// The members of a JSON object that say what is wrong.
std::string error_members(const std::string& cause, const std::string& detail, const std::vector<Finding>& findings) {
  std::string json = R"("error":)" + json_text(cause);
  if (!detail.empty()) {
    json += R"(,"detail":)" + json_text(detail);
  }
  std::vector<std::string> items;
  std::ranges::transform(findings, std::back_inserter(items), [](const Finding& finding) {
    return fmt::format(R"({{"place":{},"code":{},"text":{}}})", json_text(finding.place), finding.code,
                       json_text(finding.text));
  });
  return items.empty() ? json : fmt::format(R"({},"findings":[{}])", json, fmt::join(items, ","));
}

HttpReply json_reply(int status, std::string_view members, MessageId id) {
  HttpReply reply{status, {{kContentType, media_type_of("json")}}, fmt::format("{{{}}}\n", members)};
  if (id != 0) {
    reply.headers.emplace_back("Levity-Message-Id", std::to_string(id));
  }
  return reply;
}

/// Sets a header, in place of any of that name.
void set_header(HttpReply& reply, const std::string& name, std::string value) {
  std::erase_if(reply.headers, [&](const auto& header) { return ascii_lower(header.first) == ascii_lower(name); });
  reply.headers.emplace_back(name, std::move(value));
}

std::string content_type(std::string_view format, std::string_view content) {
  // JSON has no such parameter, and XML speaks for itself.
  const bool labelled = format != "json" && format != "xml" && format != "bytes" && is_utf8(content);
  return media_type_of(format) + (labelled ? "; charset=utf-8" : "");
}

/// Whether only the source may write a header, because it describes the connection or the framing.
bool is_own_header(const std::string& name) {
  constexpr std::array kOwn{"connection"sv, "content-length"sv,    "date"sv,   "keep-alive"sv,
                            "trailer"sv,    "transfer-encoding"sv, "upgrade"sv};
  return std::ranges::count(kOwn, ascii_lower(name)) > 0;
}

std::string header_text(std::string_view value) {
  std::string text;
  for (const char& c : value) {
    const std::string_view byte(&c, 1);
    text += client::has_control(byte) ? client::percent_encode(byte) : std::string(byte);
  }
  return text;
}

/// The response's own content and headers.
HttpReply content_reply(int status, const Response& response) {
  HttpReply reply{status,
                  {{"Cache-Control", "no-store"},
                   {"X-Content-Type-Options", "nosniff"},
                   {"Levity-Message-Id", std::to_string(response.id)}},
                  response.content ? *response.content : ""};
  if (!reply.body.empty()) {
    reply.headers.emplace_back(kContentType, content_type(response.format, reply.body));
  }
  for (const auto& [name, value] : response.headers) {
    if (client::is_token(name) && !is_own_header(name)) {
      set_header(reply, name, header_text(value));
    }
  }
  return reply;
}

HttpReply plain_error(int status, const std::string& cause, MessageId id) {
  return json_reply(status, error_members(cause, {}, {}), id);
}

/// Only a refusal that is about the request is the client's business. One of our credentials, a failure of the
/// destination and a database's error are not.
HttpReply refused_reply(const Response& response) {
  const bool has_content = response.content && !response.content->empty();
  const std::optional<int> status = http_status(response.status);
  if (!status && has_content && response.format == "hl7") {
    return content_reply(kUnprocessable, response);
  }
  const int code = status.value_or(kBadGateway);
  const bool ours = code == kUnauthorized || code == kForbidden || code == kProxyUnauthorized;
  if (code >= kBadRequest && code < kServerError && !ours) {
    return content_reply(code, response);
  }
  if (code == kUnavailable) {
    return unavailable_reply("the destination is not available", response.id);
  }
  return plain_error(code == kGatewayTimeout ? code : kBadGateway, "the destination did not take the request",
                     response.id);
}

}  // namespace

HttpReply refusal_reply(const Refusal& refusal, MessageId id) {
  HttpReply reply = json_reply(refusal.status(), error_members(refusal.cause(), refusal.detail(), {}), id);
  reply.headers.insert(reply.headers.end(), refusal.headers().begin(), refusal.headers().end());
  return reply;
}

HttpReply unavailable_reply(const std::string& cause, MessageId id) {
  return refusal_reply({kUnavailable, cause + "; send the request again later", {}, {{"Retry-After", kRetrySeconds}}},
                       id);
}

HttpReply stored_reply(MessageId first, std::size_t count, const Failures& failures) {
  std::string members = R"("ids":[)";
  for (std::size_t index = 0; index < count; ++index) {
    members.append(index == 0 ? "" : ",").append(std::to_string(first + index));
  }
  members += ']';
  if (failures.empty()) {
    return json_reply(kOk, members, first);
  }
  // A fault's place in the configuration, and its detail, are not for the sender.
  const auto explain = [](const Fault& fault) { return error_members(fault.what(), {}, fault.findings()); };
  if (count == 1) {
    return json_reply(kUnprocessable, members + ',' + explain(failures.begin()->second), first);
  }
  std::vector<std::string> failed;
  for (const auto& [index, fault] : failures) {
    failed.push_back(fmt::format(R"({{"id":{},"row":{},{}}})", first + index, index + 1, explain(fault)));
  }
  // After an error, the client would repeat the messages that were delivered.
  return json_reply(failures.size() == count ? kUnprocessable : kMultiStatus,
                    fmt::format(R"({},"failed":[{}])", members, fmt::join(failed, ",")), first);
}

void acknowledge(HttpReply& reply, std::string acks, std::string_view charset) {
  std::string type = content_type("hl7", acks);
  if (!charset.empty() && !is_utf8(acks)) {
    type += fmt::format("; charset=\"{}\"", charset);
  }
  set_header(reply, kContentType, std::move(type));
  reply.body = std::move(acks);
}

HttpReply answer_reply(const Response& response, std::string_view method) {
  switch (response.kind) {
    case Response::Kind::kAnswered:
      return content_reply(http_status(response.status).value_or(kOk), response);
    case Response::Kind::kRefused:
      return refused_reply(response);
    case Response::Kind::kFiltered:
      return plain_error(carries_body(method) ? kUnprocessable : kNotFound, "the channel has no answer to this request",
                         response.id);
    case Response::Kind::kInvalid: {
      const Fault fault = response.fault.value_or(Fault("the request is not valid"));
      return json_reply(kUnprocessable, error_members(fault.what(), fault.detail(), fault.findings()), response.id);
    }
    case Response::Kind::kFailed:
      return plain_error(kBadGateway, "no answer could be had from the destination", response.id);
    case Response::Kind::kTimedOut:
      return plain_error(kGatewayTimeout, "the answer did not come in time", response.id);
    case Response::Kind::kUnavailable:
      break;
  }
  return unavailable_reply("the channel takes no requests for now", response.id);
}

}  // namespace levity::http::server
