#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/support/clock.hpp"
#include "engine/support/function_ref.hpp"

namespace levity::http::client {

struct Event {
  /// If it is too large, only its start.
  std::string data = {};
  /// Empty where the stream is of lines.
  std::string type = {};
  bool too_large = false;
};

/// Cuts a stream into server-sent events, by the HTML standard's rules, or into lines. It holds no more than about
/// twice `limit`. An event or a line with nothing in it is a keep-alive, and is not visited.
class EventReader {
 public:
  enum class Framing : std::uint8_t { kEvents, kLines };
  using Visitor = FunctionRef<void(Event)>;

  EventReader(Framing framing, std::size_t limit, std::string last_id);

  void feed(std::string_view bytes, Visitor visit);
  /// The stream has ended without a fault. Unless it was `framed`, that may still be a broken connection, so a last
  /// line with no end counts only if it is a whole JSON object.
  void finish(bool framed, Visitor visit);

  /// As of the last event that is whole, with the one in hand.
  const std::string& last_id() const { return last_id_; }
  /// How long the server wants a client to wait before it connects again.
  std::optional<Duration> retry() const { return retry_; }

 private:
  void end_line(Visitor visit);
  void take_field(std::string_view line, bool cut);
  void add_data(std::string_view data, bool cut);
  void dispatch(Visitor visit);

  Framing framing_;
  std::size_t limit_;
  std::string line_;
  bool line_is_cut_ = false;
  bool first_line_ = true;
  bool after_cr_ = false;
  Event event_;
  bool has_data_ = false;
  std::string id_;
  std::string last_id_;
  std::optional<Duration> retry_;
};

}  // namespace levity::http::client
