#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "engine/store/store.hpp"
#include "engine/support/log.hpp"

namespace levity::sqlite {

struct StoreSettings {
  std::filesystem::path folder;
  /// A store keeps the name that it was made under and refuses another. Commands that run no channel give none.
  std::optional<std::string> environment;
  std::optional<std::size_t> disk_reserve;
  Clock clock;
  Log log;
  /// Runs a function on the sources' thread, after the work that is ready there. All that is appended until then
  /// shares one sync, which blocks that thread: a hand-over to another would cost more than it could save.
  std::function<void(std::function<void()>)> defer;
};

/// Creates the store if there is none, and recovers what a crash left. Throws Fault.
std::unique_ptr<Store> open_store(StoreSettings settings);

}  // namespace levity::sqlite
