#pragma once

#include <condition_variable>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "adapters/database/worker.hpp"

namespace levity::database {

/// One database and its connections, which are made when a Transaction needs them. Threads share it.
class Pool {
 public:
  struct Settings {
    Location location;
    std::size_t connections = 1;
    Duration timeout{};
  };

  explicit Pool(Settings settings) : settings_(std::move(settings)) {}

  Dialect dialect() const { return settings_.location.dialect; }
  Duration timeout() const { return settings_.timeout; }

 private:
  friend class Transaction;

  /// Waits in turn for a place, and gives its connection if it has one. Throws SqlError.
  std::unique_ptr<Worker> take(Deadline deadline, const std::stop_token& stop);
  /// Gives the place back, with a connection or none.
  void give_back(std::unique_ptr<Worker> worker);
  /// Throws SqlError.
  std::unique_ptr<Worker> connect();

  Settings settings_;
  /// Each session holds this until it has gone.
  std::shared_ptr<const void> token_ = std::make_shared<int>();
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<std::thread::id> waiting_;
  std::size_t taken_ = 0;
  std::vector<std::unique_ptr<Worker>> idle_;
};
using PoolPtr = std::shared_ptr<Pool>;

}  // namespace levity::database
