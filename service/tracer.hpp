#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/run.hpp"
#include "service/changes.hpp"

namespace levity::cli {

/// Shows the warnings of a run, each once, and if asked what each step changed.
class Tracer final : public Observer {
 public:
  Tracer(std::string place, bool shows_changes) : place_(std::move(place)), shows_changes_(shows_changes) {}

  void entered(const std::string& step, Message& message) override;
  void emitted(const std::string& step, Message& message) override;
  void dropped(const std::string& step) override;
  void warn(const std::string& warning) override;

  /// Starts the trace of a message in a list of steps.
  void begin(const std::string& title);

 private:
  std::string place_;
  bool shows_changes_;
  std::set<std::string> warned_;
  /// For each step: the message as it was given to it, how often it has emitted, and how many steps had begun then.
  struct Entry {
    Snapshot before;
    std::size_t emitted = 0;
    std::size_t begun = 0;
  };
  std::map<const std::string*, Entry> entries_;
  std::size_t begun_ = 0;
};

}  // namespace levity::cli
