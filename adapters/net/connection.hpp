#pragma once

#include <array>
#include <boost/asio/steady_timer.hpp>
#include <memory>

#include "adapters/net/server.hpp"
#include "adapters/net/socket.hpp"

namespace levity::net {

/// One connection of a source. It reads, lets its conversation answer, writes the answer, and only then reads again,
/// so a sender that runs ahead is held back by TCP.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, std::unique_ptr<Conversation> conversation, const ServerSettings& settings, Budget& budget,
             std::function<void(Connection&)> closed);

  void start(std::string greeting);
  /// Takes what has arrived already, answers it, and closes.
  void finish(std::string cause);
  /// The same, because the engine is stopping.
  void stop();

  Deadline last_heard() const { return last_heard_; }
  bool has_heard() const { return has_heard_; }
  bool is_stranger() const { return conversation_->is_stranger(); }
  bool finishing() const { return !end_cause_.empty(); }

 private:
  void read();
  /// Once it is to close: whether to read again first.
  bool drains();
  /// Whether it closes its own side first, and reads until the peer follows or falls silent.
  bool hangs_up_first() const { return settings_.endpoint.one_way && !settings_.endpoint.ends_by_close; }
  /// The byte budget has no room, and then has again.
  void pause();
  void resume();
  void on_read(const Error& error, std::size_t size);
  void on_silence();
  void end();
  Conversation::Done then_write();
  void write(std::size_t offset);
  void await_room(std::size_t offset);
  void stop_writing();
  void linger();
  void discard();

  /// Cancels what the socket is waiting for, unless that completes first.
  void cancel_at(Deadline deadline);
  void disarm();

  Socket socket_;
  asio::steady_timer timer_;
  std::unique_ptr<Conversation> conversation_;
  const ServerSettings& settings_;
  Budget::Claim claim_;
  std::function<void(Connection&)> closed_;
  /// Not cleared, so that only the pages in use take memory.
  std::unique_ptr<std::array<char, 64 * kKiB>> buffer_;
  std::string reply_;
  Deadline last_heard_;
  bool has_heard_ = false;
  /// Counts waits, so that a timer cannot cancel a later one than its own.
  std::uint64_t wait_ = 0;
  bool armed_ = false;
  bool reading_ = false;
  bool idle_ = true;
  bool paused_ = false;
  /// Set once it is to close. It reads on until `drain_by_`, for as long as bytes are at hand.
  std::string end_cause_;
  Deadline drain_by_;
  Deadline write_by_;
  bool fell_silent_ = false;
  /// The conversation has been told that no more bytes will come.
  bool ended_ = false;
  /// Replies are dropped.
  bool broken_ = false;
};

}  // namespace levity::net
