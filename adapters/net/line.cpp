#include "adapters/net/line.hpp"

#include <poll.h>

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <tuple>

namespace levity::net {
namespace {

using End = LinkDown::End;

/// How long a server may take to show by itself that it has accepted our certificate, before it is asked to.
constexpr Duration kUnaskedSign{100};
/// How long closing waits for a TLS peer that has not answered the last write.
constexpr Duration kDraining{1000};
/// Nothing signals that the peer's TCP has acknowledged, so that is looked at after pauses that double.
constexpr std::chrono::microseconds kFirstLook{20};
constexpr std::chrono::microseconds kSlowestLook{5000};
/// A whole number of records, which are encrypted and sent together.
constexpr std::size_t kChunk = 64 * kKiB;
/// In one call. A peer could send tickets without end.
constexpr int kMostReads = 8;
constexpr std::string_view kStalled = "the peer took no bytes within write_timeout";

End end_of(const Error& error) {
  const bool closed =
      error == asio::error::eof || error == asio::error::connection_reset || error == asio::error::broken_pipe;
  return closed ? End::kClosed : End::kOther;
}

}  // namespace

Awaited await(int descriptor, short events, const Signal& stop, Deadline deadline) {
  std::array<pollfd, 2> watched{{{descriptor, events, 0}, {stop.descriptor(), POLLIN, 0}}};
  const auto left = std::max(deadline - after({}), Deadline::duration());
  const auto seconds = std::chrono::floor<std::chrono::seconds>(left);
  const timespec patience{seconds.count(), std::chrono::nanoseconds(left - seconds).count()};
  TEMP_FAILURE_RETRY(::ppoll(watched.data(), watched.size(), &patience, nullptr));
  if (watched[1].revents != 0) {
    return Awaited::kStopped;
  }
  return watched[0].revents != 0 ? Awaited::kReady : Awaited::kLate;
}

void Line::drop() {
  // The system would go on sending a request that has been given up.
  if (patience_.limit && wire_.unacknowledged() > 0) {
    reset_on_close(wire_.socket, true);
  }
  net::close(wire_.socket);
}

void Line::fail(std::string_view cause, End end, std::string unread) {
  drop();
  throw LinkDown(std::string(cause), end, std::move(unread));
}

void Line::fail_tls(const std::string& cause, std::string unread) {
  const std::string peer = endpoint_.listens ? "the receiver" : endpoint_.address.text();
  fail(describe_tls_failure(peer, cause), End::kOther, std::move(unread));
}

/// A receiver may refuse a message, or our certificate, before it has read it all, and then hang up or read no more.
void Line::fail_to_write(std::string_view cause, End end) {
  Error ignored;
  std::string unread(wire_.read(ignored));
  unread += wire_.plain;
  if (wire_.tls && !wire_.tls->failure().empty()) {
    fail_tls(wire_.tls->failure(), std::move(unread));
  }
  fail(cause, end, std::move(unread));
}

void Line::fail_to_read(const Error& error) {
  const bool closed = error == asio::error::eof;
  End end = end_of(error);
  if (closed) {
    end = flushed() ? End::kClosedAfterReading : End::kClosedBeforeReading;
  }
  if (!wire_.tls || !closed) {
    fail(describe_end(error), end);
  }
  fail(wire_.tls->closed() ? kPeerClosed : kPeerCutTls, end);
}

void Line::keep_limit() {
  if (patience_.is_over()) {
    fail(kRequestOver);
  }
}

bool Line::ready_for(short events, const Signal& stop, Deadline deadline) {
  const Awaited awaited = await(wire_.socket.native_handle(), events, stop, deadline);
  if (awaited == Awaited::kStopped) {
    fail(kEngineStopping);
  }
  return awaited == Awaited::kReady;
}

void Line::shake_hands(TlsContext& tls, bool must_ask) {
  try {
    wire_.tls = tls.begin(endpoint_.address.host);
  } catch (const Fault& fault) {
    fail_tls(fault.cause());
  }
  std::ignore = wire_.push();
  const Deadline deadline = patience_.within(endpoint_.connect_timeout);
  while (!wire_.tls->established()) {
    if (after({}) >= deadline) {
      fail_tls(describe_slow_handshake(*wire_.tls));
    }
    hear_handshake(deadline);
  }
  tls.identify(*wire_.tls);
  ask_at_ = after(must_ask ? Duration() : kUnaskedSign);
  accepted_at_ = after(endpoint_.connect_timeout);
  while (endpoint_.one_way && !accepted()) {
    hear_handshake(std::min({asked_ ? accepted_at_ : ask_at_, accepted_at_, patience_.limit.value_or(accepted_at_)}));
  }
}

void Line::hear_handshake(Deadline deadline) {
  ready_for(wire_.unsent.empty() ? POLLIN : POLLIN | POLLOUT, patience_.stopping, deadline);
  keep_limit();
  Error error;
  wire_.read(error);
  if (!wire_.tls->failure().empty()) {
    fail_tls(wire_.tls->failure());
  }
  if (is_failure(error)) {
    fail_tls(describe_end(error) + " during the handshake");
  }
}

/// A server that gives no sign either way has as long to refuse our certificate as a handshake may take.
bool Line::accepted() {
  if (!wire_.tls || wire_.tls->accepted()) {
    return true;
  }
  if (after({}) >= ask_at_ && !std::exchange(asked_, true)) {
    wire_.tls->ask_for_sign();
    std::ignore = wire_.push();
  }
  return after({}) >= accepted_at_;
}

/// Goes on after a write that gave `error`.
void Line::await_room(const Error& error) {
  if (is_failure(error)) {
    fail_to_write(describe_end(error), end_of(error));
  }
  if (error && !ready_for(POLLOUT, patience_.abandon, patience_.within(endpoint_.write_timeout))) {
    keep_limit();
    fail_to_write(kStalled, End::kOther);
  }
}

void Line::write_plain(std::initializer_list<std::string_view> pieces) {
  boost::container::small_vector<asio::const_buffer, 4> buffers;
  for (const std::string_view piece : pieces) {
    buffers.emplace_back(piece.data(), piece.size());
  }
  while (asio::buffer_size(buffers) > 0) {
    keep_limit();
    Error error;
    std::size_t written = wire_.socket.write_some(buffers, error);
    await_room(error);
    for (asio::const_buffer& buffer : buffers) {
      const std::size_t taken = std::min(written, buffer.size());
      buffer += taken;
      written -= taken;
    }
  }
}

void Line::send_chunk() {
  unanswered_ = true;
  wire_.tls->send(chunk_);
  chunk_.clear();
  Error error;
  do {
    keep_limit();
    error = wire_.push();
    await_room(error);
  } while (error);
  if (!wire_.tls->failure().empty()) {
    fail_tls(wire_.tls->failure());
  }
}

void Line::write(std::initializer_list<std::string_view> pieces) {
  if (!wire_.tls) {
    write_plain(pieces);
    return;
  }
  for (std::string_view piece : pieces) {
    while (!piece.empty()) {
      const std::string_view part = piece.substr(0, kChunk - chunk_.size());
      chunk_ += part;
      piece.remove_prefix(part.size());
      if (chunk_.size() == kChunk) {
        send_chunk();
      }
    }
  }
  send_chunk();
}

void Line::finish() {
  if (wire_.tls) {
    wire_.tls->close();
    send_chunk();
  }
  Error ignored;
  std::ignore = wire_.socket.shutdown(Socket::shutdown_send, ignored);
  reset_on_close(wire_.socket, false);
}

bool Line::flushed() { return accepted() && wire_.unacknowledged() == 0; }

void Line::flush() {
  std::size_t fewest = SIZE_MAX;
  Deadline deadline = after(endpoint_.write_timeout);
  short events = POLLIN;
  for (auto pause = kFirstLook; !flushed(); pause = std::min(2 * pause, kSlowestLook)) {
    keep_limit();
    if (const std::size_t left = wire_.unacknowledged(); left < fewest) {
      fewest = left;
      deadline = after(endpoint_.write_timeout);
    } else if (after({}) >= deadline) {
      fail(kStalled);
    }
    Error error;
    if (ready_for(events, patience_.abandon, after({}) + pause)) {
      read_some(error);
    }
    if (error == asio::error::eof && (events != 0 || flushed())) {
      events = 0;  // A peer that has closed only its own side reads on. Any other resets.
    } else if (is_failure(error)) {
      fail_to_read(error);
    }
  }
}

/// Whether a read has something to tell, though the socket may have nothing.
bool Line::holds_news() const {
  return wire_.tls && (!wire_.plain.empty() || wire_.tls->closed() || !wire_.tls->failure().empty());
}

/// The end of TLS is given as `eof`, after all that came before it.
std::string_view Line::read_some(Error& error) {
  if (!wire_.tls) {
    return wire_.read(error);
  }
  // A ticket, or part of a record, may stand before what matters.
  for (int reads = 0; reads < kMostReads && !holds_news() && !error; ++reads) {
    wire_.read(error);
  }
  if (!wire_.plain.empty()) {
    unanswered_ = false;
    heard_.clear();
    heard_.swap(wire_.plain);
    return heard_;
  }
  if (!wire_.tls->failure().empty()) {
    fail_tls(wire_.tls->failure());
  }
  if (wire_.tls->closed()) {
    error = asio::error::eof;
  }
  return {};
}

std::string_view Line::read_now() {
  Error error;
  const std::string_view bytes = read_some(error);
  if (is_failure(error)) {
    fail_to_read(error);
  }
  return bytes;
}

std::string_view Line::read(Deadline deadline) {
  while (holds_news() || ready_for(POLLIN, patience_.abandon, deadline)) {
    if (const std::string_view bytes = read_now(); !bytes.empty() || after({}) >= deadline) {
      return bytes;
    }
  }
  return {};
}

/// A ticket that finds the socket closed is answered by a reset, and the peer may then drop what it has not read.
void Line::drain() {
  Error error;
  std::ignore = wire_.socket.shutdown(Socket::shutdown_send, error);
  const Deadline deadline = patience_.within(kDraining);
  while (!is_failure(error) && after({}) < deadline &&
         await(wire_.socket.native_handle(), POLLIN, patience_.abandon, deadline) == Awaited::kReady) {
    wire_.socket.read_some(asio::buffer(*wire_.buffer), error);
  }
}

void Line::close() {
  if (!is_open()) {
    return;
  }
  if (wire_.tls && !endpoint_.ends_by_close) {
    wire_.tls->close();
    if (!wire_.push() && unanswered_) {
      drain();
    }
  }
  drop();
}

}  // namespace levity::net
