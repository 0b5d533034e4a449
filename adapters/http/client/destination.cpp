#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "adapters/adapters.hpp"
#include "adapters/http/client/client.hpp"
#include "adapters/http/client/target.hpp"
#include "adapters/http/media.hpp"
#include "engine/support/charset.hpp"
#include "engine/support/hash.hpp"

namespace levity::http::client {
namespace {

using enum Report::Kind;

constexpr std::size_t kLongestDetail = 4 * kKiB;
constexpr int kFirstServerError = 500;

struct DestinationSettings {
  Settings common;
  std::string method;
  /// Empty for none.
  std::string key_header;
  std::size_t max_response = 0;
  Duration error_patience;

  bool sends_body() const { return method != "GET" && method != "HEAD"; }
};

const char* code_for(curl::Failure::Kind kind) {
  using enum curl::Failure::Kind;
  if (kind == kUnsent) {
    return "";
  }
  return kind == kTimeout ? "timeout" : "closed";
}

/// Servers read text that names no character set as Latin-1. The other formats name their own.
std::string content_type(const Outgoing& outgoing) {
  const std::string type = media_type_of(outgoing.context.message.document->format());
  return type.starts_with("text/") && is_utf8(*outgoing.content) ? type + "; charset=utf-8" : type;
}

class HttpDestination final : public Destination {
 public:
  HttpDestination(const DestinationSettings& settings, const DestinationContext& context)
      : settings_(settings),
        clock_(context.clock),
        wants_replies_(context.wants_replies),
        queue_(context.folder.empty() ? std::to_string(random_number())
                                      : std::filesystem::path(context.folder).filename().string()),
        client_(settings.common, {context.log, context.clock, context.stopping, context.abandon}) {}

  std::vector<Report> deliver(std::span<const Outgoing> batch) override {
    try {
      return {send(batch.front())};
    } catch (const Fault& fault) {
      return {{kRefused, "invalid", fault.cause(), fault.detail()}};
    } catch (const Denial& denial) {
      if (denial.lasting()) {
        client_.alert(denial.what());
      }
      return {{.kind = kUnreachable, .cause = denial.what(), .retry_after = denial.pause()}};
    } catch (const curl::Failure& failure) {
      return {{kUnreachable, code_for(failure.kind()), failure.what()}};
    } catch (const TryLater& later) {
      return {{kUnreachable, "", later.what()}};
    }
  }

 private:
  Report send(const Outgoing& outgoing) {
    const Deadline deadline = std::min(after(settings_.common.timeout), outgoing.deadline.value_or(Deadline::max()));
    Collector response(settings_.max_response);
    try {
      client_.exchange(request_for(outgoing), deadline, std::nullopt, response);
    } catch (const curl::Failure& failure) {
      // The status alone says what became of the message.
      if (response.start.status == 0 || wants_replies_) {
        throw;
      }
      response.content.clear();
    }
    return report_on(std::move(response), outgoing);
  }

  curl::Request request_for(const Outgoing& outgoing) const {
    curl::Request request = settings_.common.request(settings_.method, outgoing.context);
    request.once = outgoing.deadline.has_value();
    if (settings_.sends_body()) {
      request.body = outgoing.content;
      offer_header(request, "Content-Type", content_type(outgoing));
      if (!settings_.key_header.empty()) {
        offer_header(request, settings_.key_header, idempotency_key(outgoing, request.url));
      }
    }
    return request;
  }

  /// Two destinations may send one message to one server, and a mended message must not draw the old refusal.
  std::string idempotency_key(const Outgoing& outgoing, const curl::Url& url) const {
    const std::string hex = to_hex(
        digest("SHA256", fmt::format("{} {} {} {}", queue_, outgoing.key, checksum(*outgoing.content), url.text)));
    return fmt::format("{}-{}-4{}-a{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 3), hex.substr(15, 3),
                       hex.substr(18, 12));
  }

  Report report_on(Collector response, const Outgoing& outgoing) {
    const curl::Head& head = response.start;
    Report report{.kind = kind_for(head.status, outgoing), .code = std::to_string(head.status)};
    if (report.kind != kDelivered) {
      report.cause = describe_status(head.status);
      report.detail = as_utf8(shorten(response.content, kLongestDetail));
      report.retry_after = retry_after(head, clock_());
    }
    if (is_denial(head.status)) {
      client_.alert(report.cause);
    } else if (report.kind == kDelivered) {
      client_.went_well();
    }
    if (!response.too_large) {
      report.reply = std::move(response.content);
      report.reply_format = format_of(media_type(head));
      report.reply_meta = meta_of(head);
    } else if (report.kind == kDelivered) {
      report.cause = "the response is larger than max_response";
      report.kind = wants_replies_ ? kRefused : kDelivered;
      report.code = wants_replies_ ? "too_large" : report.code;
    }
    return report;
  }

  /// A sender that waits is told of any answer, except one about this destination's own credentials.
  Report::Kind kind_for(int status, const Outgoing& outgoing) {
    if (is_success(status)) {
      return kDelivered;
    }
    if (is_denial(status)) {
      return kUnreachable;
    }
    const bool passes = is_unavailable(status) || (status >= kFirstServerError && may_be_outage(outgoing.key));
    return passes && !outgoing.deadline ? kUnreachable : kRefused;
  }

  /// A 500 does not say whether the server or the message is at fault. Only time tells.
  bool may_be_outage(std::uint64_t key) {
    if (std::exchange(erring_key_, key) != key) {
      outage_ends_ = after(settings_.error_patience);
    }
    return std::chrono::steady_clock::now() < outage_ends_;
  }

  DestinationSettings settings_;
  Clock clock_;
  bool wants_replies_;
  /// Tells this destination from the others, also after it is renamed.
  std::string queue_;
  Client client_;
  std::optional<std::uint64_t> erring_key_;
  Deadline outage_ends_;
};

std::string method_from(const Options& options) {
  const std::vector<std::string> known{"POST", "PUT", "PATCH", "DELETE", "GET", "HEAD"};
  std::string method = ascii_upper(options.get<std::string>("method"));
  if (std::ranges::count(known, method) == 0) {
    throw OptionFault("method", "not a method for messages", suggest(method, known));
  }
  return method;
}

DestinationFactory make(const Options& options) {
  const auto key = options.find<Options>("idempotency_key");
  const DestinationSettings settings{Settings::from(options), method_from(options),
                                     key ? key->get<std::string>("header") : "", message_size(options, "max_response"),
                                     options.get<Duration>("error_patience")};
  if (key && !is_token(settings.key_header)) {
    throw OptionFault("idempotency_key", fmt::format("{} cannot name a header", quote(settings.key_header)));
  }
  return {
      .open = [settings](
                  const DestinationContext& context) { return std::make_unique<HttpDestination>(settings, context); },
      .codes = {"3xx", "4xx", "5xx", "timeout", "closed", "invalid", "too_large"},
      .responds = true};
}

}  // namespace
}  // namespace levity::http::client

namespace levity::adapters {

DestinationComponent http_destination() {
  using enum OptionType;
  const std::vector<OptionSpec> own{
      {"method", kText, "POST, PUT, PATCH or DELETE, with the message as the body; or GET or HEAD, with none.", "POST"},
      {.name = "idempotency_key",
       .type = kObject,
       .help = "A header that is the same on each try, so that the server can know a repeat. `false` sends none.",
       .fallback = "true",
       .members = {{"header", kText, "Its name.", "Idempotency-Key"}}},
      {"error_patience", kDuration, "How long a 500 is taken for an outage, before it counts as a refusal.", "10s"},
      {"max_response", kSize, "A larger response is not kept or passed on.", "16MiB"},
  };
  return {
      {"http",
       "Sends each message in an HTTP request. Its codes for `on_reply` are a status such as `404`, the classes "
       "`3xx`, `4xx` and `5xx`, `timeout`, `closed`, `too_large` (the response) and `invalid` (the message gives no "
       "URL or header). See [Calling HTTP servers](../http-client.md).",
       "destinations:\n  portal:\n    http:\n      url: https://portal.example.org/patients/${PID-3.1}/results",
       concatenate({http::client::Settings::specs("For the whole exchange, with its token and redirects."), own}),
       "url"},
      http::client::make};
}

}  // namespace levity::adapters
