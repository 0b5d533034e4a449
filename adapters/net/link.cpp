#include "adapters/net/link.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <boost/container/small_vector.hpp>

#include "adapters/net/socket.hpp"

namespace levity::net {
namespace {

constexpr const char* kStopping = "the engine is stopping";

/// A descriptor that becomes readable when a stop is requested.
class StopSignal {
 public:
  explicit StopSignal(const std::stop_token& token)
      : descriptor_(::eventfd(0, EFD_CLOEXEC)), callback_(token, [this] { ::eventfd_write(descriptor_, 1); }) {}
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;
  ~StopSignal() { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
  std::stop_callback<std::function<void()>> callback_;
};

}  // namespace

struct Link::State {
  State(Endpoint place, DestinationContext surroundings)
      : endpoint(std::move(place)), context(std::move(surroundings)) {}

  [[noreturn]] void fail(const std::string& cause, bool by_peer = false) {
    net::close(socket);
    throw LinkDown(cause, by_peer);
  }

  /// Waiting here, and not in Asio's reactor, saves two system calls for each message.
  bool await(int descriptor, short events, const StopSignal& stop, Deadline deadline) {
    std::array<pollfd, 2> watched{{{descriptor, events, 0}, {stop.descriptor(), POLLIN, 0}}};
    const auto left = std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now()).count();
    TEMP_FAILURE_RETRY(
        ::poll(watched.data(), watched.size(), static_cast<int>(std::clamp<std::int64_t>(left, 0, INT32_MAX))));
    if (watched[1].revents != 0) {
      fail(kStopping);
    }
    return watched[0].revents != 0;
  }

  void listen() {
    if (!acceptor) {
      acceptor = listen_at(io, endpoint.address);
      acceptor->non_blocking(true);
      context.log.info("listening on " + address_of(acceptor->local_endpoint()).text());
    }
  }

  /// Takes the newest connection that waits, if any does.
  void accept_waiting() {
    for (Error error; acceptor && !error;) {
      if (Socket accepted = acceptor->accept(io.get_executor(), error); !error) {
        tune(accepted, endpoint);
        if (is_alive(accepted)) {
          newest = std::move(accepted);
        }
      }
    }
  }

  /// A port scan or a health check has hung up already, and is not the receiver.
  static bool is_alive(Socket& candidate) {
    pollfd watched{candidate.native_handle(), POLLRDHUP, 0};
    return ::poll(&watched, 1, 0) == 0;
  }

  void accept() {
    try {
      listen();
    } catch (const Fault& fault) {
      fail(fault.cause());
    }
    for (const Deadline deadline = after(endpoint.connect_timeout); accept_waiting(), !newest.is_open();) {
      if (!acceptor || std::chrono::steady_clock::now() >= deadline ||
          !await(acceptor->native_handle(), POLLIN, stopping, deadline)) {
        fail("no receiver has connected to " + endpoint.address.text());
      }
    }
    socket = std::move(newest);
  }

  void connect() {
    std::optional<std::string> failure;
    const auto cancel = dial(io, endpoint, [&](Socket connected, const std::string& cause) {
      socket = std::move(connected);
      failure = cause;
    });
    io.restart();
    const std::stop_callback interrupt(context.stopping, [this] { io.stop(); });
    while (!failure && io.run_one() > 0) {
    }
    cancel();
    if (failure != "") {
      fail(failure.value_or(kStopping));
    }
  }

  Endpoint endpoint;
  DestinationContext context;
  asio::io_context io{1};
  Socket socket{io};
  Socket newest{io};
  std::optional<Acceptor> acceptor;
  StopSignal stopping{context.stopping};
  StopSignal abandon{context.abandon};
  std::array<char, 4 * kKiB> buffer{};
};

Link::Link(Endpoint endpoint, DestinationContext context)
    : state_(std::make_unique<State>(std::move(endpoint), std::move(context))) {
  try {
    if (state_->endpoint.listens) {
      state_->listen();
    }
  } catch (const Fault& fault) {
    state_->context.log.error(fault.cause());  // `open` tries again.
  }
}

Link::~Link() = default;

bool Link::is_open() const { return state_->socket.is_open(); }
void Link::close() { net::close(state_->socket); }

bool Link::superseded() {
  state_->accept_waiting();
  return state_->newest.is_open();
}

void Link::open() {
  state_->endpoint.listens ? state_->accept() : state_->connect();
  write({state_->endpoint.greeting});
}

void Link::write(std::initializer_list<std::string_view> pieces) {
  State& state = *state_;
  boost::container::small_vector<asio::const_buffer, 4> buffers;
  for (const std::string_view piece : pieces) {
    buffers.emplace_back(piece.data(), piece.size());
  }
  while (asio::buffer_size(buffers) > 0) {
    Error error;
    std::size_t written = state.socket.write_some(buffers, error);
    if (error && error != asio::error::would_block) {
      state.fail(describe_end(error), true);
    }
    if (error &&
        !state.await(state.socket.native_handle(), POLLOUT, state.abandon, after(state.endpoint.write_timeout))) {
      state.fail("the peer took no bytes within write_timeout");
    }
    for (asio::const_buffer& buffer : buffers) {
      const std::size_t taken = std::min(written, buffer.size());
      buffer += taken;
      written -= taken;
    }
  }
}

std::string_view Link::read_now() {
  State& state = *state_;
  Error error;
  const std::size_t size = state.socket.read_some(asio::buffer(state.buffer), error);
  if (error && error != asio::error::would_block) {
    state.fail(describe_end(error), error != asio::error::timed_out);
  }
  return {state.buffer.data(), size};
}

std::string_view Link::read(Deadline deadline) {
  while (state_->await(state_->socket.native_handle(), POLLIN, state_->abandon, deadline)) {
    if (const std::string_view bytes = read_now(); !bytes.empty()) {
      return bytes;
    }
  }
  return {};
}

}  // namespace levity::net
