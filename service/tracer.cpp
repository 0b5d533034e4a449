#include "service/tracer.hpp"

#include <fmt/format.h>

#include "service/terminal.hpp"

namespace levity::cli {

void Tracer::begin(const std::string& title) {
  if (shows_changes_) {
    tell(place_ + ": ", title);
  }
}

void Tracer::entered(const std::string& step, Message& message) {
  if (shows_changes_) {
    entries_[&step] = {Snapshot::of(message), 0, ++begun_};
  }
}

void Tracer::emitted(const std::string& step, Message& message) {
  if (!shows_changes_) {
    return;
  }
  Entry& entry = entries_[&step];
  if (++entry.emitted == 1 && entry.begun != begun_) {
    return;  // The steps inside it have shown its changes.
  }
  const std::string title = entry.emitted > 1 ? fmt::format("  {} (message {})", step, entry.emitted) : "  " + step;
  const std::vector<std::string> changes = changes_between(entry.before, Snapshot::of(message));
  tell(title, changes.empty() ? ": no change" : "");
  for (const std::string& change : changes) {
    tell("    ", change);
  }
}

void Tracer::dropped(const std::string& step) {
  if (shows_changes_) {
    tell("  " + step, ": dropped the message");
  }
}

void Tracer::warn(const std::string& warning) {
  if (warned_.insert(warning).second) {
    tell(place_ + ": warning: ", warning);
  }
}

}  // namespace levity::cli
