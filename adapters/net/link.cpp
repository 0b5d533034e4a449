#include "adapters/net/link.hpp"

#include <linux/sockios.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <optional>
#include <tuple>

#include "adapters/net/socket.hpp"

namespace levity::net {
namespace {

using End = LinkDown::End;

End end_of(const Error& error) {
  const bool closed =
      error == asio::error::eof || error == asio::error::connection_reset || error == asio::error::broken_pipe;
  return closed ? End::kClosed : End::kOther;
}

constexpr const char* kStopping = "the engine is stopping";

/// A descriptor that becomes readable when a stop is requested.
class StopSignal {
 public:
  explicit StopSignal(const std::stop_token& token)
      : descriptor_(::eventfd(0, EFD_CLOEXEC)),
        callback_(std::in_place, token, [this] { ::eventfd_write(descriptor_, 1); }) {}
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;
  ~StopSignal() {
    callback_.reset();  // Or a stop could write to whatever gets the descriptor's number next.
    ::close(descriptor_);
  }

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
  std::optional<std::stop_callback<std::function<void()>>> callback_;
};

/// A port scan or a health check has hung up already, and is not the receiver.
bool is_alive(Socket& candidate) {
  pollfd watched{candidate.native_handle(), POLLRDHUP, 0};
  return ::poll(&watched, 1, 0) == 0;
}

}  // namespace

struct Link::State {
  State(Endpoint place, DestinationContext surroundings)
      : endpoint(std::move(place)), context(std::move(surroundings)) {}

  [[noreturn]] void fail(const std::string& cause, End end = End::kOther, std::string unread = {}) {
    net::close(socket);
    throw LinkDown(cause, end, std::move(unread));
  }

  /// A receiver may refuse a message before it has read it all, and then hang up or read no more.
  [[noreturn]] void fail_to_write(const std::string& cause, End end) {
    Error ignored;
    const std::size_t size = socket.read_some(asio::buffer(buffer), ignored);
    fail(cause, end, {buffer.data(), size});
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

  Deadline within(Duration timeout) const { return std::min(after(timeout), limit.value_or(Deadline::max())); }

  void keep_limit() {
    if (limit && after({}) >= *limit) {
      fail("the request's time is over");
    }
  }

  /// Throws Fault.
  void listen() {
    if (!acceptor.is_open()) {
      acceptor = listen_at(io, endpoint.address);
      acceptor.non_blocking(true);
      context.log.info("listening on " + address_of(acceptor.local_endpoint()).text());
    }
  }

  /// Takes the newest connection that waits, if any does. Returns what stopped it, normally `would_block`.
  Error accept_waiting() {
    while (true) {
      Error error;
      Socket accepted = acceptor.accept(io.get_executor(), error);
      if (error) {
        return error;
      }
      tune(accepted, endpoint);
      if (is_alive(accepted)) {
        newest = std::move(accepted);
      }
    }
  }

  void accept() {
    try {
      listen();
    } catch (const Fault& fault) {
      fail(fault.cause());
    }
    const Deadline deadline = within(endpoint.connect_timeout);
    for (Error error = accept_waiting(); !newest.is_open(); error = accept_waiting()) {
      if (error != asio::error::would_block) {
        fail("cannot accept a connection: " + error.message());
      }
      if (after({}) >= deadline || !await(acceptor.native_handle(), POLLIN, stopping, deadline)) {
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
    while (!failure && (limit ? io.run_one_until(*limit) : io.run_one()) > 0) {
    }
    cancel();
    keep_limit();
    if (failure != "") {
      fail(failure.value_or(kStopping));
    }
  }

  Endpoint endpoint;
  DestinationContext context;
  std::optional<Deadline> limit;
  asio::io_context io{1};
  Socket socket{io};
  Socket newest{io};
  Acceptor acceptor{io};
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

void Link::limit(std::optional<Deadline> deadline) { state_->limit = deadline; }
bool Link::is_open() const { return state_->socket.is_open(); }
void Link::close() { net::close(state_->socket); }

bool Link::superseded() {
  if (state_->acceptor.is_open()) {
    std::ignore = state_->accept_waiting();
  }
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
    state.keep_limit();
    Error error;
    std::size_t written = state.socket.write_some(buffers, error);
    if (error && error != asio::error::would_block) {
      state.fail_to_write(describe_end(error), end_of(error));
    }
    if (error && !state.await(state.socket.native_handle(), POLLOUT, state.abandon,
                              state.within(state.endpoint.write_timeout))) {
      state.keep_limit();
      state.fail_to_write("the peer took no bytes within write_timeout", End::kOther);
    }
    for (asio::const_buffer& buffer : buffers) {
      const std::size_t taken = std::min(written, buffer.size());
      buffer += taken;
      written -= taken;
    }
  }
}

bool Link::flushed() const {
  int unacknowledged = 0;
  return ::ioctl(state_->socket.native_handle(), SIOCOUTQ, &unacknowledged) == 0 && unacknowledged == 0;
}

std::string_view Link::read_now() {
  State& state = *state_;
  Error error;
  const std::size_t size = state.socket.read_some(asio::buffer(state.buffer), error);
  if (error && error != asio::error::would_block) {
    state.fail(describe_end(error), error == asio::error::eof && flushed() ? End::kClosedAfterReading : end_of(error));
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
