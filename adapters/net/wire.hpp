#pragma once

#include <linux/sockios.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <tuple>

#include "adapters/net/socket.hpp"
#include "adapters/net/tls_session.hpp"
#include "engine/support/bytes.hpp"

namespace levity::net {

/// A descriptor that becomes readable when it is raised, as it is when a stop is requested.
class Signal {
 public:
  explicit Signal(const std::stop_token& token = {})
      : descriptor_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)), callback_(std::in_place, token, [this] { raise(); }) {}
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;
  ~Signal() {
    callback_.reset();  // Or a stop could write to whatever gets the descriptor's number next.
    ::close(descriptor_);
  }

  int descriptor() const { return descriptor_; }
  void raise() const { ::eventfd_write(descriptor_, 1); }
  void lower() const {
    eventfd_t ignored = 0;
    ::eventfd_read(descriptor_, &ignored);
  }

 private:
  int descriptor_;
  std::optional<std::stop_callback<std::function<void()>>> callback_;
};

/// A destination's socket, and TLS on it if there is any. No call blocks.
struct Wire {
  explicit Wire(Socket connected, std::unique_ptr<TlsSession> session = nullptr)
      : socket(std::move(connected)), tls(std::move(session)) {}

  /// Reads once. With TLS, what that gives is added to `plain`, and its answers are sent as far as they fit.
  /// Without, it is returned, and valid until the next read.
  std::string_view read(Error& error) {
    const std::string_view bytes(buffer->data(), socket.read_some(asio::buffer(*buffer), error));
    if (!tls) {
      return bytes;
    }
    tls->receive(bytes, plain);
    std::ignore = push();  // A failure shows in the next read.
    return {};
  }

  /// Sends what fits of TLS's output. Gives `would_block` if some is left.
  Error push() {
    unsent += tls->take_output();
    Error error;
    while (!unsent.empty() && !error) {
      unsent.erase(0, socket.write_some(asio::buffer(unsent), error));
    }
    return error;
  }

  /// Bytes written that the peer's TCP has not acknowledged.
  std::size_t unacknowledged() {
    int queued = 0;
    return ::ioctl(socket.native_handle(), SIOCOUTQ, &queued) == 0 ? unsent.size() + queued : SIZE_MAX;
  }

  Socket socket;
  std::unique_ptr<TlsSession> tls;
  std::string plain;
  std::string unsent;
  /// Not cleared, so that only the pages in use take memory.
  std::unique_ptr<std::array<char, 32 * kKiB>> buffer = std::make_unique_for_overwrite<std::array<char, 32 * kKiB>>();
};

}  // namespace levity::net
