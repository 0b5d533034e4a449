#include "adapters/net/tls_conversation.hpp"

#include <algorithm>
#include <utility>

namespace levity::net {
namespace {

class TlsConversation final : public Conversation {
 public:
  TlsConversation(std::unique_ptr<TlsSession> session, const Endpoint& endpoint, TlsEvents events)
      : session_(std::move(session)),
        endpoint_(endpoint),
        events_(std::move(events)),
        wait_until_(after(endpoint.connect_timeout)),
        owes_hello_(!endpoint.listens) {}

  void received(std::string_view bytes, Done done) override {
    done_ = std::move(done);
    plain_.clear();
    session_->receive(bytes, plain_);
    if (!inner_ && session_->established()) {
      inner_ = events_.established(*session_);
      session_->send(endpoint_.greeting);
      still_waiting_ = false;
    }
    if (!session_->failure().empty()) {
      fail(session_->failure());
    } else if (session_->accepted() && events_.accepted) {
      std::exchange(events_.accepted, nullptr)();
    }
    if (plain_.empty()) {
      reply("");
      return;
    }
    still_waiting_ = false;
    inner_->received(plain_, then_reply());
  }

  /// Part of a record tells the inner conversation nothing, so the wait that it began goes on.
  std::optional<Duration> begin_wait() override {
    if (!std::exchange(still_waiting_, true)) {
      const std::optional<Duration> patience = inner_->begin_wait();
      wait_until_ = patience ? std::optional(after(*patience)) : std::nullopt;
    }
    return wait_until_ ? std::optional(std::chrono::ceil<Duration>(*wait_until_ - after({}))) : std::nullopt;
  }

  void silence(Done done) override {
    done_ = std::move(done);
    if (inner_) {
      still_waiting_ = false;
      inner_->silence(then_reply());
      return;
    }
    fail(describe_slow_handshake(*session_));
    reply("");
  }

  std::string_view hopeless() const override {
    if (!failure_.empty() || !inner_) {
      return failure_;
    }
    const std::string_view cause = inner_->hopeless();
    return cause.empty() && session_->closed() ? kPeerClosed : cause;
  }

  bool owes_more() const override { return owes_hello_ || (inner_ && inner_->owes_more()); }

  void go_on(Done done) override {
    done_ = std::move(done);
    std::exchange(owes_hello_, false) ? reply("") : inner_->go_on(then_reply());
  }

  void unheard() override {
    if (inner_) {
      inner_->unheard();
    }
  }

  void stopping() override {
    if (inner_) {
      inner_->stopping();
    }
  }

  void ended(const std::string& cause, Done done) override {
    done_ = std::move(done);
    ended_ = true;
    if (inner_) {
      inner_->ended(cause == kPeerClosed && !session_->closed() ? std::string(kPeerCutTls) : cause, then_reply());
      return;
    }
    if (cause != kEngineStopping) {
      fail(cause + " during the handshake");
    }
    reply("");
  }

  std::size_t pending() const override { return inner_ ? inner_->pending() : 0; }
  bool is_stranger() const override { return !inner_; }
  bool resets() const override { return inner_ && inner_->resets(); }

 private:
  void fail(const std::string& cause) {
    if (!failure_.empty()) {
      return;
    }
    failure_ = "TLS failed: " + cause;
    if (session_->heard() || !endpoint_.listens) {
      events_.failed(cause);
    }
  }

  Done then_reply() {
    return [this](const std::string& plain) { reply(plain); };
  }

  void reply(std::string_view plain) {
    session_->send(plain);
    if (ended_ && !owes_more() && !resets()) {
      session_->close();
    }
    std::exchange(done_, nullptr)(session_->take_output());
  }

  std::unique_ptr<TlsSession> session_;
  const Endpoint& endpoint_;
  TlsEvents events_;
  std::unique_ptr<Conversation> inner_;
  std::string plain_;
  Done done_;
  std::string failure_;
  std::optional<Deadline> wait_until_;
  bool still_waiting_ = true;
  bool owes_hello_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Conversation> converse_in_tls(std::unique_ptr<TlsSession> session, const Endpoint& endpoint,
                                              TlsEvents events) {
  return std::make_unique<TlsConversation>(std::move(session), endpoint, std::move(events));
}

}  // namespace levity::net
