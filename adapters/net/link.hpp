#pragma once

#include <chrono>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "adapters/net/endpoint.hpp"
#include "engine/destination.hpp"

namespace levity::net {

/// A connection could not be made, or has ended. The text is fixed wording.
class LinkDown : public std::runtime_error {
 public:
  LinkDown(const std::string& cause, bool by_peer) : std::runtime_error(cause), by_peer_(by_peer) {}
  /// The peer closed or reset it.
  bool by_peer() const { return by_peer_; }

 private:
  bool by_peer_;
};

/// A destination's connection. Its calls block, each up to a deadline or until the engine stops.
/// After LinkDown it is closed.
class Link {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  Link(Endpoint endpoint, DestinationContext context);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  bool is_open() const;
  /// Connects, or takes the newest connection of those that wait.
  void open();
  /// Whether the peer has connected again, which means that it has given up the connection that is open.
  bool superseded();
  void close();

  /// As one write, so that small pieces share a packet.
  void write(std::initializer_list<std::string_view> pieces);

  /// Some bytes, valid until the next read, or none if the deadline comes first.
  std::string_view read(Deadline deadline);
  /// What has arrived already.
  std::string_view read_now();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace levity::net
