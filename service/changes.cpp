#include "service/changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <unordered_map>

#include "engine/support/text.hpp"
#include "parsers/hl7/names.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

std::string cut(const std::string& text) {
  constexpr std::size_t kWidest = 100;
  return text.size() > kWidest ? std::string(shorten(text, kWidest)) + "..." : text;
}

std::string shown(const Value& value) { return value.is<Value::Binary>() ? quote(value.bytes()) : value.json(); }

/// `PID[1]-5[1].1.1` as one would write it: `PID-5.1`.
std::string short_path(const std::string& path) {
  return boost::erase_all_copy(path.substr(0, path.size() - (path.ends_with(".1") ? 2 : 0)), "[1]");
}

/// A line of the report, and the path or segment that it is about.
struct Change {
  std::string text;
  std::string subject = {};
};
using Changes = std::vector<Change>;

void compare_values(const TextPairs& before, const TextPairs& after, Changes& changes) {
  std::unordered_map<std::string, std::string> old(before.begin(), before.end());
  for (const auto& [path, value] : after) {
    if (const auto was = old.extract(path); was.empty() || was.mapped() != value) {
      changes.push_back(
          {fmt::format("{}: {} -> {}", path, was.empty() ? "empty" : cut(was.mapped()), cut(value)), path});
    }
  }
  for (const auto& [path, value] : before) {
    if (old.contains(path)) {
      changes.push_back({fmt::format("{}: {} -> empty", path, cut(value)), path});
    }
  }
}

/// Lists the lines that `others` lacks, each after `mark`.
void list_missing(const std::vector<std::string>& lines, const std::vector<std::string>& others, std::string_view mark,
                  Changes& changes) {
  std::unordered_map<std::string_view, int> available;
  for (const std::string& line : others) {
    ++available[line];
  }
  for (const std::string& line : lines) {
    if (--available[line] < 0) {
      changes.push_back({fmt::format("{} {}", mark, cut(line)), line.substr(0, 3)});
    }
  }
}

std::string named(const Change& change, const Snapshot& before, const Snapshot& after) {
  for (const Snapshot* snapshot : {&after, &before}) {
    if (const auto name = snapshot->names.find(change.subject); name != snapshot->names.end()) {
      return change.text + "  # " + name->second;
    }
  }
  return change.text;
}

}  // namespace

Snapshot Snapshot::of(Message& message) {
  Snapshot snapshot;
  snapshot.format = message.document->format();
  for_each_piece(trim(as_lines(*message.document->bytes())), '\n',
                 [&](std::string_view line) { snapshot.lines.emplace_back(line); });
  hl7::PartNames names(*message.document);
  for (const std::string& line : snapshot.lines) {
    if (const std::string_view name = names.segment(line); !name.empty()) {
      snapshot.names.emplace(line.substr(0, 3), name);
    }
  }
  message.document->leaves([&](const std::string& path, const Value& value) {
    snapshot.leaves.emplace_back(snapshot.format == "hl7" ? short_path(path) : path, shown(value));
    if (std::string name = names.leaf(path, value); !name.empty()) {
      snapshot.names.emplace(snapshot.leaves.back().first, std::move(name));
    }
  });
  for (const auto& [name, value] : message.variables) {
    snapshot.variables.emplace_back("var." + name, shown(value));
  }
  return snapshot;
}

std::vector<std::string> changes_between(const Snapshot& before, const Snapshot& after) {
  const auto name = [](const std::string& line) { return line.substr(0, 3); };
  Changes changes;
  list_missing(before.lines, after.lines, "-", changes);
  list_missing(after.lines, before.lines, "+", changes);
  const bool same_parts = after.format == "hl7" ? std::ranges::equal(before.lines, after.lines, {}, name, name)
                                                : before.format == after.format;
  if (changes.empty() && before.lines != after.lines) {
    changes.emplace_back("the order is now:");
    list_missing(after.lines, {}, " ", changes);
  } else if (same_parts && before.leaves != after.leaves) {
    changes.clear();
    compare_values(before.leaves, after.leaves, changes);
  }
  compare_values(before.variables, after.variables, changes);
  std::vector<std::string> lines;
  lines.reserve(changes.size());
  for (const Change& change : changes) {
    lines.push_back(named(change, before, after));
  }
  return lines;
}

}  // namespace levity::cli
