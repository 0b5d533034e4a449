#include "adapters/http/server/wire.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <iterator>
#include <utility>

#include "engine/support/text.hpp"

namespace levity::http::server {
namespace {

namespace beast = boost::beast;
using Error = beast::error_code;
using View = beast::string_view;

/// "0", and two line ends. Beast asserts that it is not given only a part of this.
constexpr std::size_t kShortestChunk = 5;

Refusal head_too_large() { return {kHeadTooLarge, "the request line and the headers take more than 32 KiB"}; }

Refusal refusal_for(const Error& error) {
  if (error == beast::http::error::header_limit) {
    return head_too_large();
  }
  if (error == beast::http::error::bad_version) {
    return {kBadRequest, "the request line does not end in HTTP/1.1 or HTTP/1.0, and CR LF"};
  }
  if (error == beast::http::error::bad_method) {
    return {kBadRequest, "the request does not start with a method; if the client speaks https, this port does not"};
  }
  return {kBadRequest, "the request is not valid HTTP: " + error.message()};
}

}  // namespace

/// Reads one request.
class RequestReader::Parser final : public beast::http::basic_parser<true> {
 public:
  Parser() {
    header_limit(kLargestHead);
    body_limit(boost::none);
  }

  /// Where a proxy might see the end of the body elsewhere than we do, a second request could hide in it.
  void check_framing() const {
    const auto coding = head.header("transfer-encoding");
    if (coding && (head.http_1_0 || head.content_length || !chunked())) {
      throw Refusal(kBadRequest, "Transfer-Encoding leaves the length of the body in doubt");
    }
    if (coding && ascii_lower(*coding) != "chunked") {
      throw Refusal(kNotImplemented, "the only Transfer-Encoding that is taken is chunked");
    }
  }

  Head head;
  std::size_t fields = 0;
  bool head_given = false;
  std::string body;
  /// Without one, the body is not kept.
  std::optional<std::size_t> limit;
  bool overflowed = false;

 private:
  void on_request_impl(beast::http::verb /*verb*/, View method, View target, int version, Error& /*error*/) override {
    constexpr int kVersion10 = 10;
    constexpr std::size_t kUsualHeaders = 8;
    head.method = method;
    head.target = target;
    head.http_1_0 = version == kVersion10;
    head.headers.reserve(kUsualHeaders);
  }

  /// Trailers come this way too. They are dropped, because they come after the headers have been judged.
  void on_field_impl(beast::http::field /*field*/, View name, View value, Error& /*error*/) override {
    if (!head_given && ++fields <= kMostHeaders) {
      add_joined(head.headers, ascii_lower(name), value, ", ");
    }
  }

  void on_header_impl(Error& /*error*/) override {
    head.keep_alive = keep_alive();
    if (const auto length = content_length()) {
      head.content_length = *length;
    }
    head.has_body = chunked() || head.content_length.value_or(0) > 0;
  }

  std::size_t on_body_impl(View bytes, Error& /*error*/) override {
    if (limit && bytes.size() > *limit - body.size()) {
      overflowed = true;
      limit.reset();
      std::string().swap(body);
    } else if (limit) {
      body.append(bytes.data(), bytes.size());
    }
    return bytes.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, View bytes, Error& error) override {
    return on_body_impl(bytes, error);
  }

  void on_response_impl(int /*status*/, View /*reason*/, int /*version*/, Error& /*error*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, Error& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, View /*extensions*/, Error& /*error*/) override {}
  void on_finish_impl(Error& /*error*/) override {}
};

RequestReader::RequestReader() : parser_(std::make_unique<Parser>()) {}
RequestReader::~RequestReader() = default;

void RequestReader::feed(std::string_view bytes) {
  input_.erase(0, std::exchange(offset_, 0));
  input_ += bytes;
}

RequestReader::Event RequestReader::next() {
  if (!begin()) {
    return Event::kNone;
  }
  do {
    if (parser_->is_header_done() && !std::exchange(parser_->head_given, true)) {
      parser_->check_framing();
      return Event::kHead;
    }
    if (std::exchange(parser_->overflowed, false)) {
      return Event::kOverflow;
    }
    if (parser_->is_done()) {
      ended_ = true;
      return Event::kEnd;
    }
  } while (parse());
  return Event::kNone;
}

bool RequestReader::begin() {
  if (std::exchange(ended_, false)) {
    parser_ = std::make_unique<Parser>();
    head_size_ = 0;
  }
  if (parser_->got_some()) {
    return true;
  }
  // Some clients send a line end after each body.
  offset_ = std::min(input_.find_first_not_of("\r\n", offset_), input_.size());
  return unread() > 0;
}

bool RequestReader::parse() {
  const bool in_head = !parser_->is_header_done();
  if (unread() < (!in_head && parser_->chunked() ? kShortestChunk : 1)) {
    return false;
  }
  Error error;
  const std::size_t consumed = parser_->put(boost::asio::const_buffer(input_.data() + offset_, unread()), error);
  offset_ += consumed;
  head_size_ += in_head ? consumed : 0;
  if (error && error != beast::http::error::need_more) {
    throw refusal_for(error);
  }
  // Beast limits neither a head that comes in pieces, nor the lines around chunks.
  if (in_head && head_size_ + (error ? unread() : 0) > kLargestHead) {
    throw head_too_large();
  }
  if (error && unread() > kLargestHead) {
    throw Refusal(kHeadTooLarge, "a chunk's first line, or the trailers, take more than 32 KiB");
  }
  if (parser_->fields > kMostHeaders) {
    throw Refusal(kHeadTooLarge, fmt::format("there are more than {} headers", kMostHeaders));
  }
  return !error;
}

const Head& RequestReader::head() const { return parser_->head; }

void RequestReader::keep_body(std::size_t limit) {
  parser_->limit = limit;
  // No more is set aside on the client's word alone.
  parser_->body.reserve(std::min<std::uint64_t>(parser_->head.content_length.value_or(0), kMiB));
}

std::string RequestReader::take_body() { return std::exchange(parser_->body, {}); }

std::size_t RequestReader::body_size() const { return parser_->body.size(); }

bool RequestReader::in_request() const { return !ended_ && parser_->got_some(); }

void write_reply(std::string& out, const HttpReply& reply, const Head& request, bool closing, Time now) {
  const auto to = std::back_inserter(out);
  const beast::http::status known = beast::http::int_to_status(reply.status);
  const std::string_view reason = known == beast::http::status::unknown ? View() : beast::http::obsolete_reason(known);
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  fmt::format_to(to, "HTTP/1.1 {} {}\r\nDate: {:%a, %d %b %Y %T} GMT\r\n", reply.status, reason, fmt::gmtime(seconds));
  for (const auto& [name, value] : reply.headers) {
    out.append(name).append(": ").append(value).append("\r\n");
  }
  const bool has_body = reply.status != kNoContent && reply.status != kNotModified;
  if (has_body) {
    fmt::format_to(to, "Content-Length: {}\r\n", reply.body.size());
  }
  if (closing || request.http_1_0) {
    out += closing ? "Connection: close\r\n" : "Connection: keep-alive\r\n";
  }
  out += "\r\n";
  if (has_body && request.method != "HEAD") {
    out += reply.body;
  }
}

}  // namespace levity::http::server
