#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "channels/runtime/engine.hpp"
#include "tests/support/project.hpp"

namespace levity::test {

/// A message's label is its control id and then the value of each of its OBX segments, as in "7ab".
using Labels = std::vector<std::string>;

/// Whether the condition came true in time.
bool eventually(const std::function<bool()>& condition);

/// A step that calls `visit` with each message's label, and passes the message on.
Steps::Entry step_calling(std::function<void(const std::string&)> visit);

/// What stands behind all lanes of one destination. Change its public members only while the engine is stopped.
class FakeReceiver {
 public:
  std::function<Report::Kind(const std::string& label)> answer;
  std::size_t batch_size = 1;

  std::vector<Report> deliver(std::span<const Outgoing> batch);

  Labels taken() const;
  std::vector<std::size_t> batch_sizes() const;

 private:
  mutable std::mutex mutex_;
  Labels taken_;
  std::vector<std::size_t> batch_sizes_;
};

/// An engine on one channel, whose source is the test and whose destinations are fakes.
class Rig {
 public:
  /// Each is a destination's name and more of its options, such as "tries: 1".
  std::map<std::string, std::string> destinations{{"out", ""}};
  /// More of the channel's YAML.
  std::string channel;
  /// The last word on what is loaded.
  std::function<void(Configuration&)> adjust;

  FakeReceiver& receiver(const std::string& name = "out") { return receivers_[name]; }

  /// Stops the engine first if it is running.
  void start();
  /// Returns false, and keeps the engine, if it is stuck.
  bool stop();

  /// Returns once it is stored. Each character of `values` becomes an OBX.
  void send(int id, std::string_view values = "", std::size_t padding = 0);
  /// Whether every queue became empty in time.
  bool drains() const;

  /// The first column of each row.
  std::vector<std::string> query(const char* sql) const;
  /// Stops the engine, and queues again all that is set aside.
  void retry_all();

 private:
  Configuration configure();

  Project project_;
  std::map<std::string, FakeReceiver> receivers_;
  boost::asio::io_context* io_ = nullptr;
  Intake* intake_ = nullptr;
  std::size_t sent_ = 0;
  std::unique_ptr<Engine> engine_;
};

}  // namespace levity::test
