#include <fmt/format.h>

#include <map>
#include <utility>

#include "adapters/curl/module/handle.hpp"
#include "adapters/curl/module/inflater.hpp"
#include "engine/support/text.hpp"

namespace levity::curl {
namespace {

constexpr std::size_t kLargestHead = 256 * kKiB;
constexpr int kFirstFinalStatus = 200;

/// Gathers the lines of responses' heads, which libcurl has checked, until that of a final one is whole.
class HeadReader {
 public:
  /// Whether this line ends it.
  bool take(std::string_view line) {
    size_ += line.size();
    if (size_ > kLargestHead) {
      throw Failure(Failure::Kind::kClosed, "the response's headers are larger than 256 KiB");
    }
    const std::string_view text = trim(line);
    if (status_ == 0) {
      const std::string_view code = trim(text.substr(text.find(' ') + 1)).substr(0, 3);
      status_ = static_cast<int>(parse_integer(code).value_or(0));
    } else if (line.starts_with(' ') || line.starts_with('\t')) {
      join(headers_[last_name_], " ", text);
    } else if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
      last_name_ = ascii_lower(trim(text.substr(0, colon)));
      join(headers_[last_name_], ", ", trim(text.substr(colon + 1)));
    } else if (text.empty() && status_ < kFirstFinalStatus) {
      status_ = 0;
      headers_.clear();
    }
    return text.empty() && status_ >= kFirstFinalStatus;
  }

  Head head(const Url& url) const { return {url, status_, {headers_.begin(), headers_.end()}}; }

 private:
  static void join(std::string& value, std::string_view separator, std::string_view more) {
    value += value.empty() ? "" : separator;
    value += more;
  }

  std::size_t size_ = 0;
  int status_ = 0;
  std::map<std::string, std::string> headers_;
  std::string last_name_;
};

class Session final : public HttpSession {
 public:
  explicit Session(const Route& route) : handle_(route, "http,https") {
    handle_.set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    handle_.set(CURLOPT_USERAGENT, "Levity");
    handle_.set(CURLOPT_ACCEPT_ENCODING, "gzip");
    handle_.set(CURLOPT_HTTP_CONTENT_DECODING, 0);
    handle_.set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1);
    handle_.set(CURLOPT_HEADERDATA, this);
    handle_.set(CURLOPT_HEADERFUNCTION, &receive<&Session::take_line>);
    handle_.set(CURLOPT_WRITEDATA, this);
    handle_.set(CURLOPT_WRITEFUNCTION, &receive<&Session::take_body>);
  }

  void perform(const Request& request, const Patience& patience, Listener& listener) override {
    request_ = &request;
    listener_ = &listener;
    reader_.emplace();
    inflater_.reset();
    handle_.aim(request.url);
    handle_.send_once(request.once);
    set_method(request);
    set_headers(request.headers);
    handle_.run(patience, [&] { listener.lull(); });
    if (reader_) {
      throw Failure(Failure::Kind::kClosed, "the connection ended before the response did");
    }
    if (inflater_ && inflater_->is_midway()) {
      throw Failure(Failure::Kind::kClosed, "the response's gzip is cut short");
    }
  }

 private:
  template <bool (Session::*take)(std::string_view)>
  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t count, void* self) {
    Session& session = *static_cast<Session*>(self);
    return session.handle_.guarded([&] { return (session.*take)({bytes, count}); }) ? count : CURL_WRITEFUNC_ERROR;
  }

  bool take_line(std::string_view line) {
    if (!reader_ || !reader_->take(line)) {
      return true;
    }
    const Head head = reader_->head(request_->url);
    reader_.reset();
    encoding_ = ascii_lower(head.header("content-encoding"));
    handle_.heard();
    return listener_->head(head);
  }

  bool take_body(std::string_view bytes) {
    handle_.heard();
    if (reader_ || encoding_.empty() || encoding_ == "identity") {
      return !reader_ && listener_->body(bytes);
    }
    if (encoding_ != "gzip" && encoding_ != "x-gzip") {
      throw Failure(Failure::Kind::kClosed, "the response has another Content-Encoding than gzip");
    }
    Inflater& inflater = inflater_ ? *inflater_ : inflater_.emplace();
    return inflater.feed(bytes, [&](std::string_view plain) { return listener_->body(plain); });
  }

  void set_method(const Request& request) {
    handle_.set(CURLOPT_HTTPGET, 1);
    handle_.set(CURLOPT_NOBODY, request.method == "HEAD" ? 1 : 0);
    if (request.body) {
      handle_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
      handle_.set(CURLOPT_POSTFIELDS, request.body->data());
    }
    handle_.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  }

  /// To libcurl `Name:` means no such header, and `Name;` an empty one.
  void set_headers(const TextPairs& headers) {
    List lines;
    for (const auto& [name, value] : headers) {
      append(lines, trim(value).empty() ? name + ';' : fmt::format("{}: {}", name, value));
    }
    append(lines, "Expect:");
    handle_.set(CURLOPT_HTTPHEADER, lines.get());
    headers_ = std::move(lines);
  }

  List headers_;
  Handle handle_;
  const Request* request_ = nullptr;
  Listener* listener_ = nullptr;
  /// Until the head is whole. Later lines are trailers.
  std::optional<HeadReader> reader_;
  std::string encoding_;
  std::optional<Inflater> inflater_;
};

}  // namespace

std::unique_ptr<HttpSession> http_session(const Route& route) { return std::make_unique<Session>(route); }

}  // namespace levity::curl
