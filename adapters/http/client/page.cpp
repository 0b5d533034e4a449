#include "adapters/http/client/page.hpp"

#include <utility>

#include "engine/support/hash.hpp"

namespace levity::http::client {

Page::Page(polling::Feed& feed, Progress& stored, Progress due, std::optional<Expression> cursor)
    : BodyListener(feed), feed_(feed), stored_(stored), due_(std::move(due)), cursor_(std::move(cursor)) {}

void Page::begin() {
  const std::string etag = start().header("etag");
  const std::string version = etag.empty() ? start().header("last-modified") : etag;
  if (due_.whole && (version.empty() || version != due_.version)) {
    due_.loads.clear();
  }
  due_.version = version;
  due_.whole = false;
  due_.etag.clear();
  due_.modified.clear();
  const polling::Feed::Context& context = feed_.context();
  reader_.emplace(*context.format, context.charsets, context.log, TextPairs());
}

void Page::take(std::string_view bytes) {
  size_ += bytes.size();
  inside_line_ = bytes.empty() ? inside_line_ : !bytes.ends_with('\n') && !bytes.ends_with('\r');
  read(bytes, false);
}

bool Page::may_be_cut() const {
  const std::string_view format = feed_.context().format->name();
  return inside_line_ && !is_framed(start()) && (format == "csv" || format == "fixed");
}

void Page::read(std::string_view bytes, bool last) {
  if (!reader_ || !has_body()) {
    return;
  }
  reader_->feed(bytes, last, [&](Arrival arrival) {
    if (load_.full()) {
      close_load();
      store();
    }
    checksum_ = checksum(*arrival.content, checksum_);
    load_.add(std::move(arrival));
  });
}

const std::vector<Arrival>& Page::finish() {
  read("", true);
  close_load();
  return closed_;
}

void Page::close_load() {
  closed_ = load_.take();
  known_ = loads_ < due_.loads.size() && due_.loads[loads_] == checksum_;
  if (!known_ && !closed_.empty()) {
    due_.loads.resize(loads_);
    due_.loads.push_back(checksum_);
  }
  ++loads_;
  if (cursor_) {
    due_.next_since = cursor_after(closed_, *cursor_, feed_).value_or(due_.next_since);
  }
}

void Page::commit() {
  due_.whole = true;
  store();
}

void Page::store() {
  std::vector<Arrival> arrivals = std::exchange(closed_, {});
  if (known_) {
    arrivals.clear();
  }
  if (!arrivals.empty() || (due_.whole && due_ != stored_)) {
    feed_.store(std::move(arrivals), due_.bookmarks());
    stored_ = due_;
  }
}

}  // namespace levity::http::client
