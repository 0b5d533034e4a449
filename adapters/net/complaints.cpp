#include "adapters/net/complaints.hpp"

#include <fmt/format.h>

namespace levity::net {

void Complaints::warn(const std::string& line) {
  if (const Time now = clock_(); now < since_ || now - since_ >= kPeriod) {
    since_ = now;
    logged_.clear();
    if (passed_over_ > 0) {
      log_.warn(fmt::format("{} more warnings about peers were not logged", std::exchange(passed_over_, 0)));
    }
  }
  if (logged_.size() < kMostInPeriod && logged_.insert(line).second) {
    log_.warn(line);
  } else {
    ++passed_over_;
  }
}

}  // namespace levity::net
