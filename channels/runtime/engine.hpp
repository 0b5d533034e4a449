#pragma once

#include <memory>

#include "channels/definition.hpp"
#include "engine/support/log.hpp"

namespace levity {

/// Runs a configuration on its data folder.
class Engine {
 public:
  /// Returns once every source is open. Throws Fault if the store, a queue or a source will not allow that.
  Engine(Configuration configuration, const Clock& clock, const Log& log);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Takes nothing more, lets each lane finish the message in hand, and closes the store. A lane that is still waiting
  /// for a reply after `stop_timeout` gives up. Returns false if a thread is stuck even then; the process must then end
  /// without destroying this.
  bool stop();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace levity
