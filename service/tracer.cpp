#include "service/tracer.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "engine/support/text.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

std::string shown(const Value& value) {
  if (value.is<Value::Binary>()) {
    return quote(value.bytes());
  }
  return value.json();
}

std::string cut(const std::string& text) {
  constexpr std::size_t kWidest = 100;
  return text.size() > kWidest ? std::string(shorten(text, kWidest)) + "..." : text;
}

}  // namespace

Tracer::Snapshot Tracer::snapshot_of(Message& message) {
  Snapshot snapshot;
  message.document->leaves(
      [&](const std::string& path, const Value& value) { snapshot.emplace_back(path, shown(value)); });
  for (const auto& [name, value] : message.variables) {
    snapshot.emplace_back("var." + name, shown(value));
  }
  return snapshot;
}

void Tracer::begin(const std::string& title) {
  if (shows_changes_) {
    tell(place_ + ": ", title);
  }
}

void Tracer::entered(const std::string& step, Message& message) {
  if (shows_changes_) {
    entries_[&step] = {snapshot_of(message), 0, ++begun_};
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
  std::unordered_map<std::string, std::string> old(entry.before.begin(), entry.before.end());
  std::string changes;
  for (const auto& [path, value] : snapshot_of(message)) {
    const auto was = old.extract(path);
    if (was.empty() || was.mapped() != value) {
      changes += fmt::format("\n    {}: {} -> {}", path, was.empty() ? "empty" : cut(was.mapped()), cut(value));
    }
  }
  for (const auto& [path, value] : entry.before) {
    if (old.contains(path)) {
      changes += fmt::format("\n    {}: {} -> empty", path, cut(value));
    }
  }
  tell("  " + step, (entry.emitted > 1 ? fmt::format(" (message {})", entry.emitted) : "") +
                        (changes.empty() ? ": no change" : changes));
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
