#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "adapters/net/endpoint.hpp"
#include "engine/destination.hpp"

namespace levity::net {

/// A connection could not be made, or has ended. The text is fixed wording.
class LinkDown : public std::runtime_error {
 public:
  enum class End : std::uint8_t {
    kOther,
    /// The peer closed or reset it.
    kClosed,
    /// The peer closed it in good order, having taken all that was written.
    kClosedAfterReading,
    /// The peer had closed it before all that was written arrived.
    kClosedBeforeReading,
  };

  LinkDown(const std::string& cause, End end, std::string unread)
      : std::runtime_error(cause), end_(end), unread_(std::move(unread)) {}

  End end() const { return end_; }
  bool by_peer() const { return end_ != End::kOther; }
  /// Whether a message can go again on a new connection with no report. A request can only if it cannot have been read.
  bool allows_redial(bool request, bool written) const {
    return by_peer() && (!request || !written || end_ == End::kClosedBeforeReading);
  }
  /// Whether the peer is known to have sent all that it meant to.
  bool in_order() const { return what() == kPeerClosed; }
  /// What the peer had said when a write failed. This is content.
  const std::string& unread() const { return unread_; }

 private:
  End end_;
  std::string unread_;
};

/// A destination's connection. Its calls block, each up to a deadline or until the engine stops.
/// After LinkDown it is closed.
class Link {
 public:
  Link(Endpoint endpoint, DestinationContext context);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  /// Until the next call, `open`, `write` and `flush` throw LinkDown rather than wait past `deadline` or begin after
  /// it.
  void limit(std::optional<Deadline> deadline);

  bool is_open() const;
  /// Connects, or takes the newest connection of those that wait. If the endpoint is one-way, this also waits until
  /// a TLS server can no longer refuse our certificate.
  void open();
  /// Whether the peer has connected again, which means that it has given up the connection that is open.
  bool superseded();
  void close();

  /// As one write, so that small pieces share a packet.
  void write(std::initializer_list<std::string_view> pieces);
  /// Tells the peer that nothing more will be written. Reading goes on.
  void finish();
  /// Whether the peer's TCP has acknowledged all that was written, and a TLS server can no longer refuse our
  /// certificate.
  bool flushed() const;
  /// Waits for that, as long as the peer takes some bytes in each write_timeout. What the peer sends is dropped.
  void flush();

  /// Some bytes, valid until the next read, or none if the deadline comes first.
  std::string_view read(Deadline deadline);
  /// What has arrived already.
  std::string_view read_now();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace levity::net
