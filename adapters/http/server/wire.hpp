#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "adapters/http/server/request.hpp"
#include "engine/support/bytes.hpp"
#include "engine/support/clock.hpp"

namespace levity::http::server {

/// Finds the requests in a stream, however that is cut into reads.
class RequestReader {
 public:
  static constexpr std::size_t kLargestHead = 32 * kKiB;
  static constexpr std::size_t kMostHeaders = 100;

  enum class Event : std::uint8_t {
    /// It needs more bytes.
    kNone,
    kHead,
    /// The body has outgrown what `keep_body` allowed. The rest of it is passed over.
    kOverflow,
    kEnd,
  };

  RequestReader();
  ~RequestReader();

  void feed(std::string_view bytes);
  /// Throws Refusal for bytes that are not HTTP, or whose framing is in doubt. Nothing can be read after that.
  Event next();

  /// Valid from kHead until the call of `next` that follows kEnd. Before kHead it is as far as it has come.
  const Head& head() const;
  /// Call this at kHead. Otherwise the body is passed over.
  void keep_body(std::size_t limit);
  std::string take_body();
  /// How much it has kept of the body in hand.
  std::size_t body_size() const;

  /// Whether a request has begun and not ended.
  bool in_request() const;
  /// The bytes that have been fed and that `next` has not consumed.
  std::size_t unread() const { return input_.size() - offset_; }

 private:
  class Parser;

  /// Returns whether a request has begun.
  bool begin();
  /// Returns whether it consumed anything.
  bool parse();

  std::unique_ptr<Parser> parser_;
  bool ended_ = false;
  std::string input_;
  std::size_t offset_ = 0;
  std::size_t head_size_ = 0;
};

constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";

/// Appends the bytes of the reply to `request`.
void write_reply(std::string& out, const HttpReply& reply, const Head& request, bool closing, Time now);

}  // namespace levity::http::server
