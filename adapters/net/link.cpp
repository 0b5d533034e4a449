#include "adapters/net/link.hpp"

#include <poll.h>

#include <optional>

#include "adapters/net/line.hpp"
#include "adapters/net/lobby.hpp"

namespace levity::net {
namespace {

[[noreturn]] void fail(std::string_view cause) { throw LinkDown(std::string(cause), LinkDown::End::kOther, {}); }

}  // namespace

struct Link::State {
  State(Endpoint place, DestinationContext surroundings)
      : endpoint(std::move(place)), context(std::move(surroundings)) {
    if (endpoint.tls) {
      tls = std::make_unique<TlsContext>(*endpoint.tls, context.log, context.clock);
    }
    if (endpoint.listens) {
      lobby = std::make_unique<Lobby>(io, endpoint, context, tls.get());
    }
  }

  Wire accept() const {
    const Deadline deadline = patience.within(endpoint.connect_timeout);
    Awaited awaited = Awaited::kReady;
    try {
      lobby->open();
      while (awaited == Awaited::kReady) {
        if (std::optional<Wire> receiver = lobby->take()) {
          return std::move(*receiver);
        }
        awaited =
            after({}) < deadline ? await(lobby->descriptor(), POLLIN, patience.stopping, deadline) : Awaited::kLate;
      }
    } catch (const Fault& fault) {
      fail(fault.cause());
    }
    const std::string nobody = "no receiver has connected to " + endpoint.address.text();
    fail(awaited == Awaited::kLate ? std::string_view(nobody) : kEngineStopping);
  }

  Wire connect() {
    Socket socket(io);
    std::optional<std::string> failure;
    const auto cancel = dial(io, endpoint, [&](Socket connected, const std::string& cause) {
      socket = std::move(connected);
      failure = cause;
    });
    io.restart();
    const std::stop_callback interrupt(context.stopping, [this] { io.stop(); });
    while (!failure && (patience.limit ? io.run_one_until(*patience.limit) : io.run_one()) > 0) {
    }
    cancel();
    if (!failure) {
      fail(patience.is_over() ? kRequestOver : kEngineStopping);
    }
    if (!failure->empty()) {
      fail(*failure);
    }
    return Wire(std::move(socket));
  }

  Line& open_line() const {
    if (!line || !line->is_open()) {
      fail("there is no connection");
    }
    return *line;
  }

  Endpoint endpoint;
  DestinationContext context;
  Patience patience{Signal(context.stopping), Signal(context.abandon)};
  std::unique_ptr<TlsContext> tls;
  asio::io_context io{1};
  std::unique_ptr<Lobby> lobby;
  std::unique_ptr<Line> line;
  Deadline refresh_at;
};

Link::Link(Endpoint endpoint, DestinationContext context)
    : state_(std::make_unique<State>(std::move(endpoint), std::move(context))) {
  try {
    if (state_->lobby) {
      state_->lobby->open();
    }
  } catch (const Fault& fault) {
    state_->context.log.error(fault.cause());  // `open` tries again.
  }
}

Link::~Link() { close(); }

void Link::limit(std::optional<Deadline> deadline) { state_->patience.limit = deadline; }
bool Link::is_open() const { return state_->line && state_->line->is_open(); }
bool Link::superseded() { return state_->lobby && state_->lobby->has_receiver(); }

void Link::close() {
  if (state_->line) {
    state_->line->close();
  }
}

void Link::open() {
  State& state = *state_;
  close();
  const bool must_ask = state.line && state.line->had_to_ask();
  state.line = std::make_unique<Line>(state.lobby ? state.accept() : state.connect(), state.endpoint, state.patience);
  if (state.tls && !state.lobby) {
    state.line->shake_hands(*state.tls, must_ask);
  }
  write({state.endpoint.greeting});
}

void Link::write(std::initializer_list<std::string_view> pieces) {
  State& state = *state_;
  state.open_line().write(pieces);
  if (state.tls && !state.lobby && after({}) >= state.refresh_at) {
    state.refresh_at = after(TlsContext::kRefresh);
    state.tls->refresh();
  }
}

void Link::finish() { state_->open_line().finish(); }
bool Link::flushed() const { return is_open() && state_->line->flushed(); }
void Link::flush() { state_->open_line().flush(); }
std::string_view Link::read_now() { return state_->open_line().read_now(); }
std::string_view Link::read(Deadline deadline) { return state_->open_line().read(deadline); }

}  // namespace levity::net
