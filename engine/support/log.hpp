#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace levity {

/// Where a part of the engine reports. Lines carry ids and fixed causes, never message content or a secret.
/// Any thread may call it.
class Log {
 public:
  enum class Level : std::uint8_t { kInfo, kWarning, kError };
  using Sink = std::function<void(Level, const std::string&)>;

  explicit Log(Sink sink, std::string prefix = {}) : sink_(std::move(sink)), prefix_(std::move(prefix)) {}

  /// The same log, with each line marked as being about `subject`.
  Log about(std::string_view subject) const { return Log(sink_, prefix_ + std::string(subject) + ": "); }

  void info(const std::string& line) const { sink_(Level::kInfo, prefix_ + line); }
  void warn(const std::string& line) const { sink_(Level::kWarning, prefix_ + line); }
  void error(const std::string& line) const { sink_(Level::kError, prefix_ + line); }

 private:
  Sink sink_;
  std::string prefix_;
};

}  // namespace levity
