#include "adapters/http/server/exchange.hpp"

#include <fmt/format.h>

#include <memory>
#include <optional>
#include <utility>

#include "adapters/http/server/body.hpp"
#include "adapters/http/server/replies.hpp"

namespace levity::http::server {
namespace {

/// A larger body is parsed on another thread. For a smaller one, the hand-over would cost about as much as it saves.
constexpr std::size_t kLargestInline = 64 * kKiB;

/// Many clients of HL7 accept anything by default, so JSON is only for one that asks for it and not for HL7.
bool prefers_json(const Head& head) {
  const std::string_view accepted = head.header("accept").value_or("");
  return accepted.find("json") != std::string_view::npos && accepted.find("hl7") == std::string_view::npos;
}

/// One request, from its body to its reply.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(Request request, std::function<void(HttpReply)> done)
      : request_(std::move(request)),
        route_(request_.admission.route),
        intake_(route_->context.intake),
        asks_(intake_.answers()),
        done_(std::move(done)) {}

  void parse() {
    const Body::Wanted wanted{.one_message = asks_, .may_be_empty = asks_ || !carries_body(request_.head.method)};
    body_ = std::make_unique<Body>(std::move(request_.body), std::move(request_.admission), wanted);
  }

  void submit() {
    if (asks_ && !body_->refusal()) {
      intake_.ask(std::move(body_->arrivals().front()), [self = shared_from_this()](const Response& response) {
        self->done_(answer_reply(response, self->request_.head.method));
      });
      return;
    }
    Reply reply = [self = shared_from_this()](const Receipt& receipt) { self->stored(receipt); };
    const std::optional<Duration>& patience = route_->settings.steps_timeout;
    if (!patience || body_->messages() == 0) {
      intake_.submit(std::move(body_->arrivals()), std::move(reply));
      return;
    }
    awaits_steps_ = true;
    AfterSteps after{{}, *patience, [self = shared_from_this()](const Failures& failures) { self->finish(failures); }};
    for (std::size_t index = 0; index < body_->messages(); ++index) {
      after.awaited.emplace(index, std::to_string(kUnprocessable));
    }
    intake_.submit_and_await(std::move(body_->arrivals()), std::move(reply), std::move(after));
  }

 private:
  void stored(const Receipt& receipt) {
    receipt_ = receipt;
    for (const std::string& warning : body_->warnings()) {
      route_->complaints.warn(fmt::format("in a body from {}: {}", request_.client.address.host, warning));
    }
    if (const std::optional<Refusal>& refusal = body_->refusal()) {
      route_->context.log.warn(
          fmt::format("rejected from {}: {}{}", request_.client.address.text(), refusal->cause(),
                      receipt.stored ? fmt::format("; kept as message {}", receipt.first_id) : ""));
      done_(refusal_reply(*refusal, receipt.first_id));
    } else if (!receipt.stored) {
      done_(unavailable_reply("not stored: " + receipt.cause));
    } else if (!awaits_steps_) {
      finish({});
    }
  }

  void finish(const Failures& failures) {
    HttpReply reply = stored_reply(receipt_.first_id, body_->messages(), failures);
    if (std::string acks = prefers_json(request_.head) ? "" : body_->acks(receipt_, failures); !acks.empty()) {
      acknowledge(reply, std::move(acks), body_->charset());
    }
    done_(std::move(reply));
  }

  Request request_;
  std::shared_ptr<Route> route_;
  Intake& intake_;
  bool asks_;
  std::function<void(HttpReply)> done_;
  std::unique_ptr<Body> body_;
  bool awaits_steps_ = false;
  Receipt receipt_;
};

}  // namespace

void hand_over(Request request, const Offload& offload, std::function<void(HttpReply)> done) {
  const bool large = request.body.size() > kLargestInline;
  const auto exchange = std::make_shared<Exchange>(std::move(request), std::move(done));
  if (large) {
    offload([&parsed = *exchange] { parsed.parse(); }, [exchange] { exchange->submit(); });
    return;
  }
  exchange->parse();
  exchange->submit();
}

}  // namespace levity::http::server
