#include "adapters/net/socket.hpp"

#include <fmt/format.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <algorithm>
#include <boost/asio/connect.hpp>
#include <boost/asio/steady_timer.hpp>
#include <tuple>
#include <utility>

namespace levity::net {
namespace {

class Dial : public std::enable_shared_from_this<Dial> {
 public:
  Dial(asio::io_context& io, Endpoint endpoint, Dialled done)
      : endpoint_(std::move(endpoint)), done_(std::move(done)), resolver_(io), socket_(io), timer_(io) {}

  void start() {
    timer_.expires_after(endpoint_.connect_timeout);
    timer_.async_wait([self = shared_from_this()](const Error&) { self->finish("no answer within connect_timeout"); });
    Error not_numeric;
    if (const auto address = asio::ip::make_address(endpoint_.address.host, not_numeric); !not_numeric) {
      connect(std::vector{Tcp::endpoint(address, endpoint_.address.port)});  // Resolving would start a thread.
      return;
    }
    resolver_.async_resolve(endpoint_.address.host, std::to_string(endpoint_.address.port),
                            [self = shared_from_this()](const Error& error, const Tcp::resolver::results_type& found) {
                              if (error) {
                                self->finish(error.message());
                              } else if (self->done_) {
                                self->connect({found.begin(), found.end()});
                              }
                            });
  }

  void cancel() {
    done_ = nullptr;
    timer_.cancel();
    resolver_.cancel();
    close(socket_);
  }

 private:
  void connect(const std::vector<Tcp::endpoint>& candidates) {
    asio::async_connect(
        socket_, candidates, [self = shared_from_this()](const Error& error, const Tcp::endpoint& peer) {
          // Dialling a local port that nobody listens on can, rarely, connect the socket to itself.
          Error ignored;
          const bool to_itself = !error && self->socket_.local_endpoint(ignored) == peer;
          self->finish(error || to_itself ? (error ? error : asio::error::connection_refused).message() : "");
        });
  }

  void finish(const std::string& failure) {
    const Dialled done = std::exchange(done_, nullptr);
    if (!done) {
      return;
    }
    if (failure.empty()) {
      tune(socket_, endpoint_);
    } else {
      close(socket_);
    }
    Socket socket = std::move(socket_);
    cancel();
    done(std::move(socket),
         failure.empty() ? "" : fmt::format("cannot connect to {}: {}", endpoint_.address.text(), failure));
  }

  Endpoint endpoint_;
  Dialled done_;
  Tcp::resolver resolver_;
  Socket socket_;
  asio::steady_timer timer_;
};

}  // namespace

Acceptor listen_at(asio::io_context& io, const Address& address) {
  try {
    const auto found = Tcp::resolver(io).resolve(address.host, std::to_string(address.port), Tcp::resolver::passive);
    // `localhost` may name both kinds, and most senders speak only IPv4.
    const auto ipv4 = std::ranges::find_if(found, [](const auto& entry) { return entry.endpoint().address().is_v4(); });
    return {io.get_executor(), (ipv4 == found.end() ? found.begin() : ipv4)->endpoint()};
  } catch (const boost::system::system_error& error) {
    throw Fault(fmt::format("cannot listen on {}: {}", address.text(), error.code().message()));
  }
}

void tune(Socket& socket, const Endpoint& endpoint) {
  constexpr int kProbes = 4;
  constexpr std::int64_t kLongestIdle = 32'767;
  const auto idle = static_cast<int>(std::clamp<std::int64_t>(endpoint.keep_alive.count() / 1000, 1, kLongestIdle));
  // A connection that is already gone fails these, and then fails its first read as well.
  const auto set = [&](int level, int option, int value) {
    ::setsockopt(socket.native_handle(), level, option, &value, sizeof(value));
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, idle);
  set(IPPROTO_TCP, TCP_KEEPINTVL, std::max(1, idle / kProbes));
  set(IPPROTO_TCP, TCP_KEEPCNT, kProbes);
  Error ignored;
  std::ignore = socket.non_blocking(true, ignored);
  if (endpoint.ends_by_close) {
    reset_on_close(socket, true);
  }
}

bool let_in(Socket& socket, const std::string& host, const Endpoint& endpoint, Complaints& complaints) {
  if (endpoint.allow.allows(host)) {
    tune(socket, endpoint);
    return true;
  }
  complaints.warn(fmt::format("refused a connection from {}, which is not in `allow`", host));
  reset_on_close(socket, true);
  close(socket);
  return false;
}

void reset_on_close(Socket& socket, bool reset) {
  Error ignored;
  std::ignore = socket.set_option(asio::socket_base::linger(reset, 0), ignored);
}

bool has_hung_up(Socket& socket) {
  pollfd watched{socket.native_handle(), POLLRDHUP, 0};
  return ::poll(&watched, 1, 0) != 0;
}

void close(Socket& socket) {
  Error ignored;
  std::ignore = socket.close(ignored);
}

Address address_of(const Tcp::endpoint& endpoint) { return {endpoint.address().to_string(), endpoint.port()}; }

std::string describe_end(const Error& error) {
  if (error == asio::error::eof) {
    return std::string(kPeerClosed);
  }
  if (error == asio::error::connection_reset || error == asio::error::broken_pipe) {
    return "the peer reset the connection";
  }
  return error == asio::error::timed_out ? "the peer stopped answering TCP"
                                         : "the connection failed: " + error.message();
}

std::function<void()> dial(asio::io_context& io, const Endpoint& endpoint, Dialled done) {
  const auto attempt = std::make_shared<Dial>(io, endpoint, std::move(done));
  attempt->start();
  return [attempt] { attempt->cancel(); };
}

}  // namespace levity::net
