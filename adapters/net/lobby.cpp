#include "adapters/net/lobby.hpp"

#include <poll.h>

#include <tuple>
#include <utility>
#include <vector>

namespace levity::net {
namespace {

/// Of strangers, and of receivers. Past it, the one that came first goes.
constexpr std::size_t kMostWaiting = 64;
/// How often the deadlines of handshakes are looked at.
constexpr Duration kTick{100};

}  // namespace

Lobby::Lobby(asio::io_context& io, const Endpoint& endpoint, const DestinationContext& context, TlsContext* tls)
    : io_(io),
      endpoint_(endpoint),
      context_(context),
      tls_(tls),
      complaints_(context.log, context.clock),
      acceptor_(io) {}

void Lobby::open() {
  if (thread_.joinable() || acceptor_.is_open()) {
    return;
  }
  acceptor_ = listen_at(io_, endpoint_.address);
  acceptor_.non_blocking(true);
  context_.log.info("listening on " + address_of(acceptor_.local_endpoint()).text());
  if (tls_ != nullptr) {
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  }
}

bool Lobby::has_receiver() {
  if (tls_ == nullptr && acceptor_.is_open()) {
    accept_waiting();
  }
  const std::lock_guard lock(mutex_);
  std::erase_if(receivers_, [](Wire& wire) { return has_hung_up(wire.socket); });
  return !receivers_.empty();
}

std::optional<Wire> Lobby::take() {
  arrived_.lower();
  has_receiver();
  const std::lock_guard lock(mutex_);
  if (!receivers_.empty()) {
    return std::move(std::exchange(receivers_, {}).back());
  }
  if (is_failure(accept_error_)) {
    throw Fault("cannot accept a connection: " + accept_error_.message());
  }
  return std::nullopt;
}

void Lobby::accept_waiting() {
  Error error;
  // A bound, so that a flood of connections leaves time for handshakes and for stopping.
  for (std::size_t count = 0; count < (tls_ == nullptr ? SOMAXCONN : 1); ++count) {
    Tcp::endpoint peer;
    Socket socket(io_);
    std::ignore = acceptor_.accept(socket, peer, error);
    if (error) {
      break;
    }
    const std::string host = address_of(peer).host;
    if (!let_in(socket, host, endpoint_, complaints_)) {
      continue;
    }
    if (tls_ == nullptr) {
      admit(Wire(std::move(socket)));
      continue;
    }
    try {
      strangers_.push_back({Wire(std::move(socket), tls_->begin("")), host, after(endpoint_.connect_timeout)});
    } catch (const Fault& fault) {
      complaints_.warn(describe_tls_failure(host, fault.cause()));
    }
    if (strangers_.size() > kMostWaiting) {
      strangers_.pop_front();
    }
  }
  const std::lock_guard lock(mutex_);
  accept_error_ = error;
}

void Lobby::admit(Wire wire) {
  const std::lock_guard lock(mutex_);
  // A port scan or a health check hangs up at once, and is not the receiver.
  std::erase_if(receivers_, [](Wire& waiting) { return has_hung_up(waiting.socket); });
  receivers_.push_back(std::move(wire));
  if (receivers_.size() > kMostWaiting) {
    receivers_.pop_front();
  }
  arrived_.raise();
}

void Lobby::serve(const std::stop_token& stop) {
  const Signal stopped(stop);
  while (!stop.stop_requested()) {
    const bool failing = is_failure(accept_error_);
    std::vector<pollfd> watched{{stopped.descriptor(), POLLIN, 0},
                                {failing ? -1 : acceptor_.native_handle(), POLLIN, 0}};
    for (Stranger& stranger : strangers_) {
      const short events = stranger.wire.unsent.empty() ? POLLIN : POLLIN | POLLOUT;
      watched.push_back({stranger.wire.socket.native_handle(), events, 0});
    }
    const Duration patience = strangers_.empty() && !failing ? TlsContext::kRefresh : kTick;
    if (::poll(watched.data(), watched.size(), static_cast<int>(patience.count())) == 0) {
      tls_->refresh();
    }
    accept_waiting();
    for (auto stranger = strangers_.begin(); stranger != strangers_.end();) {
      stranger = advance(*stranger) ? strangers_.erase(stranger) : stranger + 1;
    }
  }
}

bool Lobby::advance(Stranger& stranger) {
  Error error;
  stranger.wire.read(error);
  const TlsSession& session = *stranger.wire.tls;
  std::string failure = session.failure();
  if (failure.empty() && session.established()) {
    tls_->identify(session);
    admit(std::move(stranger.wire));
    return true;
  }
  if (failure.empty() && is_failure(error)) {
    failure = describe_end(error) + " during the handshake";
  } else if (failure.empty() && after({}) >= stranger.deadline) {
    failure = describe_slow_handshake(session);
  }
  if (!failure.empty() && session.heard()) {
    complaints_.warn(describe_tls_failure(stranger.host, failure));
  }
  return !failure.empty();
}

}  // namespace levity::net
