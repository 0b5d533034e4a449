#include "service/terminal.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <utility>

#include "engine/support/file.hpp"
#include "engine/support/restore.hpp"
#include "engine/support/text.hpp"

namespace levity::cli {
namespace {

thread_local Transcript* recording = nullptr;

class ThinnedLog {
 public:
  ThinnedLog() { logger_.set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %l %v"); }

  void write(Log::Level level, const std::string& line) {
    const std::lock_guard lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    allowance_ = std::min(
        kBurst, allowance_ + kPerSecond * std::chrono::duration<double>(now - std::exchange(last_, now)).count());
    if (allowance_ < 1 && level != Log::Level::kError) {
      ++left_out_;
      return;
    }
    allowance_ = std::max(0.0, allowance_ - 1);
    if (left_out_ > 0) {
      logger_.warn("{} lines were left out", std::exchange(left_out_, 0));
    }
    constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    logger_.log(kLevels.at(static_cast<std::size_t>(level)), line);
  }

 private:
  static constexpr double kBurst = 2000;
  static constexpr double kPerSecond = 10;

  std::mutex mutex_;
  spdlog::logger logger_{"levity", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  double allowance_ = kBurst;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  std::size_t left_out_ = 0;
};

}  // namespace

Transcript::Transcript(FunctionRef<void()> work) {
  const Restore outer(recording, this);
  work();
}

void Transcript::show() const {
  for (const Passage& passage : passages_) {
    print(passage.printed);
    if (passage.told) {
      tell("", *passage.told);
    }
  }
}

void print(std::string_view bytes) {
  if (recording != nullptr) {
    recording->passages_.back().printed += bytes;
    return;
  }
  check_call(bytes.empty() || ::fwrite_unlocked(bytes.data(), bytes.size(), 1, stdout) == 1 ? 0 : -1,
             "cannot write the results");
}

void flush_results() { check_call(std::fflush(stdout), "cannot write the results"); }

void tell(std::string_view prefix, std::string_view line) {
  if (recording != nullptr) {
    recording->passages_.back().told = std::string(prefix).append(line);
    recording->passages_.emplace_back();
    return;
  }
  std::fflush(stdout);
  fmt::print(stderr, "{}{}\n", prefix, line);
}

std::string one_line(std::string_view text) {
  const auto* first_control = std::ranges::find_if(text, [](unsigned char c) { return c < ' '; });
  std::string line(text.begin(), first_control);
  for (const char c : std::string_view(first_control, text.end())) {
    if (c == '\n' || c == '\r') {
      line += c == '\n' ? "\\n" : "\\r";
    } else if (static_cast<unsigned char>(c) < ' ' && c != '\t') {
      line += fmt::format("\\x{:02X}", c);
    } else {
      line += c;
    }
  }
  return line;
}

std::string as_lines(std::string_view content) {
  std::string lines;
  // In HL7 a line feed can be data.
  const bool segments = content.find('\r') != std::string_view::npos && content.find("\r\n") == std::string_view::npos;
  for_each_piece(content, segments ? '\r' : '\n', [&](std::string_view segment) {
    segment.remove_suffix(segment.ends_with('\r') ? 1 : 0);
    if (!trim(segment).empty()) {
      lines += one_line(segment) + '\n';
    }
  });
  return lines;
}

Log make_log() {
  return Log(
      [log = std::make_shared<ThinnedLog>()](Log::Level level, const std::string& line) { log->write(level, line); });
}

}  // namespace levity::cli
