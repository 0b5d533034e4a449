#include "adapters/http/media.hpp"

#include <algorithm>
#include <array>

namespace levity::http {
namespace {

struct Kind {
  std::string_view format;
  std::string_view media_type;
};

/// The first that fits counts, either way.
constexpr std::array<Kind, 8> kKinds{{{"json", "application/json"},
                                      {"hl7", "application/hl7-v2"},
                                      {"hl7", "x-application/hl7-v2+er7"},
                                      {"xml", "application/xml"},
                                      {"xml", "text/xml"},
                                      {"csv", "text/csv"},
                                      {"text", "text/plain"},
                                      {"fixed", "text/plain"}}};

}  // namespace

std::string media_type_of(std::string_view format) {
  const auto* found = std::ranges::find(kKinds, format, &Kind::format);
  return std::string(found == kKinds.end() ? "application/octet-stream" : found->media_type);
}

std::string format_of(std::string_view media_type) {
  if (const auto* found = std::ranges::find(kKinds, media_type, &Kind::media_type); found != kKinds.end()) {
    return std::string(found->format);
  }
  if (media_type.ends_with("+json") || media_type.ends_with("+xml")) {
    return std::string(media_type.substr(media_type.rfind('+') + 1));
  }
  return media_type.starts_with("text/") ? "text" : "bytes";
}

}  // namespace levity::http
