#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "engine/support/clock.hpp"
#include "engine/support/log.hpp"

namespace levity::net {

/// Warnings that peers can cause at will. Each is logged once a minute at most, and so are only a few different ones.
/// The rest are counted. For one thread at a time.
class Complaints {
 public:
  static constexpr Duration kPeriod{60'000};
  static constexpr std::size_t kMostInPeriod = 20;

  Complaints(Log log, Clock clock) : log_(std::move(log)), clock_(std::move(clock)) {}

  void warn(const std::string& line);

 private:
  Log log_;
  Clock clock_;
  Time since_;
  std::set<std::string> logged_;
  std::uint64_t passed_over_ = 0;
};

}  // namespace levity::net
