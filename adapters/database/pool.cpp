#include "adapters/database/pool.hpp"

#include <array>
#include <utility>

#include "engine/support/module.hpp"

namespace levity::database {
namespace {

/// A driver that cannot be interrupted keeps a thread for each call that was given up.
constexpr std::size_t kMostStuck = 32;

const Backend& backend_of(Dialect dialect) {
  constexpr std::array kModules{"sqlite", "postgresql", "mariadb", "odbc"};
  // ThreadSanitizer does not see the loader's own lock.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return *static_cast<const Backend*>(load_module(kModules.at(static_cast<std::size_t>(dialect))));
}

}  // namespace

std::unique_ptr<Worker> Pool::take(Deadline deadline, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto place = waiting_.insert(waiting_.end(), std::this_thread::get_id());
  const bool served = changed_.wait_until(lock, stop, deadline,
                                          [&] { return place == waiting_.begin() && taken_ < settings_.connections; });
  waiting_.erase(place);
  changed_.notify_all();
  if (!served) {
    throw SqlError(Trouble::kTimeout, "all the connections to the database are in use");
  }
  ++taken_;
  if (idle_.empty()) {
    return nullptr;
  }
  std::unique_ptr<Worker> worker = std::move(idle_.back());
  idle_.pop_back();
  return worker;
}

void Pool::give_back(std::unique_ptr<Worker> worker) {
  const std::scoped_lock lock(mutex_);
  if (worker) {
    idle_.push_back(std::move(worker));
  }
  --taken_;
  changed_.notify_all();
}

std::unique_ptr<Worker> Pool::connect() {
  if (static_cast<std::size_t>(token_.use_count()) > settings_.connections + kMostStuck) {
    throw SqlError(Trouble::kTimeout, "the database has still not answered the calls that were given up");
  }
  return std::make_unique<Worker>(
      [settings = settings_] {
        return backend_of(settings.location.dialect).connect(settings.location, settings.timeout);
      },
      token_);
}

}  // namespace levity::database
