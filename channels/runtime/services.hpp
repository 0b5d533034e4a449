#pragma once

#include <atomic>
#include <filesystem>
#include <stop_token>

#include "engine/store/store.hpp"
#include "engine/support/log.hpp"

namespace levity {

class Switchboard;

/// What all lanes share. It outlives them.
struct Services {
  Store& store;
  Clock clock;
  Log log;
  /// See DestinationContext.
  std::stop_token stopping;
  std::stop_token abandon;
  std::filesystem::path data;
  Switchboard& switchboard;
  /// The bytes that wait in all inboxes together.
  std::atomic<std::size_t> inbox_bytes = 0;
};

}  // namespace levity
