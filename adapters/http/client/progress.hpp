#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "adapters/polling/feed.hpp"

namespace levity::http::client {

/// How far polling has come. It is stored in one piece with the messages.
struct Progress {
  /// What `meta.since` is, and what it becomes once the last page is stored.
  std::string since = {};
  std::string next_since = {};
  /// The URL of the page that is due; empty for the first.
  std::string page = {};
  /// Checksums of the URL as configured and as filled in. For another URL the rest does not hold.
  std::string resource = {};
  /// For If-None-Match and If-Modified-Since.
  std::string etag = {};
  std::string modified = {};
  /// The ETag or Last-Modified of the response that `loads` are from, and whether all of it is stored.
  std::string version = {};
  bool whole = true;
  /// Checksums of the loads that are stored of that response. Each covers those before it too.
  std::vector<std::uint64_t> loads = {};

  bool operator==(const Progress&) const = default;

  /// Throws TryLater.
  static Progress recall(polling::Feed& feed);
  /// Of `loads` only the last is among them, since each of the others was the last once.
  std::vector<Bookmark> bookmarks() const;
};

}  // namespace levity::http::client
