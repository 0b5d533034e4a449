#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/fault.hpp"
#include "engine/run.hpp"
#include "engine/support/restore.hpp"

namespace levity {

/// Text to be written: what the configuration spells out, and the values that go in between.
/// A format takes the first as its own notation and escapes the second.
struct Piece {
  std::string_view literal;
  /// Follows the literal.
  std::optional<Value> value;
  /// The literal is all there is, and YAML has it as a number, `true`, `false` or `null`, without quotes.
  bool typed = false;
};
using Pieces = std::span<const Piece>;

/// The value, if there is nothing else; otherwise nullptr.
inline const Value* lone_value(Pieces pieces) {
  const std::optional<Value>& first = pieces.front().value;
  return pieces.size() == 1 && pieces.front().literal.empty() && first ? &*first : nullptr;
}

/// For a place that has no notation. Throws Fault as Value::text does.
inline std::string text_of(Pieces pieces) {
  std::string text;
  for (const Piece& piece : pieces) {
    text += piece.literal;
    text += piece.value ? piece.value->text() : "";
  }
  return text;
}

class Path;
using PathPtr = std::shared_ptr<const Path>;

struct Insertion {
  enum class Side : std::uint8_t { kBefore, kAfter, kInto };

  Side side = Side::kInto;
  /// New content, unless there is a `source`.
  Pieces content = {};
  /// Existing parts to copy, or to move.
  const Path* source = nullptr;
  bool move = false;
};

/// Names of the kinds of part that travel with a selected one, where they differ from the format's own table.
using Grouping = std::optional<std::vector<std::string>>;

/// A place in documents of one format, compiled by that format. It does not change, so threads may share it.
/// Each operation throws Fault if it cannot be done, or if the message is in another format.
///
/// Where a path gives no index, `read`, `write`, `update` and `insert` mean the first. The others mean every one.
class Path {
 public:
  enum class Use : std::uint8_t { kWrite, kSelect, kSplit, kErase, kRenumber, kInsertAt };

  virtual ~Path() = default;

  /// As it was written.
  virtual const std::string& text() const = 0;
  /// Whether reading gives a list, and whether what it gives is always text. `check` finds mistakes with these.
  virtual bool reads_list() const = 0;
  virtual bool reads_text() const = 0;
  /// Throws Fault if the path can never serve for `use`.
  virtual void check(Use use) const = 0;
  /// Whether a YAML list or map can be written here.
  virtual bool takes_structure() const { return false; }
  /// Throws Fault if text with these literals can never be written here.
  virtual void check(Pieces content) const = 0;

  /// Why it is probably a mistake, though it can be used, with a likely fix as the detail.
  virtual std::optional<Fault> doubt() const { return std::nullopt; }

  virtual Value read(const Context& context) const = 0;
  virtual void write(const Context& context, Pieces content) const = 0;

  /// Calls `change` with each value, and with a function that replaces it.
  using Change = FunctionRef<void(const Value& old, FunctionRef<void(Pieces)> replace)>;
  virtual void update(const Context& context, Change change) const = 0;

  /// Calls `body` for each match. Meanwhile, other paths are relative to that match.
  virtual void each(const Context& context, const Grouping& with, FunctionRef<void()> body) const = 0;

  /// One document per match, with what it owns and what owns it.
  virtual std::vector<std::unique_ptr<Document>> split(const Context& context, const Grouping& with) const = 0;

  virtual void erase(const Context& context, const Grouping& with) const = 0;
  virtual void insert(const Context& context, const Insertion& insertion) const = 0;
  virtual void renumber(const Context& context) const = 0;
};

/// Path::each as a user's loop, in which `position()` counts the turns.
inline void loop(const Path& path, const Context& context, const Grouping& with, FunctionRef<void()> body) {
  const Restore outer(context.run.position, 0);
  path.each(context, with, [&] {
    ++context.run.position;
    body();
  });
}

}  // namespace levity
