#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/expression/expression.hpp"
#include "engine/expression/scanner.hpp"
#include "parsers/data/tree.hpp"

namespace levity {

struct Focus {
  data::Tree& tree;
  data::Node& node;
  bool names_loosely = false;
  /// A variable's tree is a copy, so changing it would be in vain.
  bool writable = true;

  Focus on(data::Node& other) const { return {tree, other, names_loosely, writable}; }
};

}  // namespace levity

namespace levity::data {

/// One step down: to a member, or to some of an array's items. What is not an array counts as its own only item.
struct Step {
  std::optional<std::string> name;
  /// From 0, or from the end if negative.
  std::optional<std::int64_t> index = {};
  bool all = false;
  std::optional<Expression> test = {};
};
using Route = std::span<const Step>;

/// What an array without an index means.
enum class Unindexed : std::uint8_t {
  kFirst,
  kEvery,
  /// And an array at the end of the path stands for its items.
  kEveryItem,
};

using NodeVisitor = FunctionRef<void(Node&)>;

/// A `$` path, or one into a variable, as parsed.
struct Selector {
  std::string text;
  /// `/$`, and how often `../` stands before `$`.
  bool absolute = false;
  int ups = 0;
  std::string variable;
  std::vector<Step> steps;

  /// Takes nothing and gives nothing unless a path starts at the scanner. Throws SyntaxFault.
  static std::optional<Selector> parse(Scanner& scanner, FunctionRef<Expression()> condition);

  /// Calls `use` with where the steps start, if there is such a place. Throws Fault for a message in another format.
  void start(const Context& context, FunctionRef<void(const Focus&)> use) const;

  /// Visits what `route` leads to, in order. `visit` must not add or remove nodes.
  void walk(const Context& context, const Focus& from, Route route, Unindexed unindexed, NodeVisitor visit) const;

  /// The same with kFirst, but a member that is missing, or an item just past the end, is added as null.
  void reach(const Context& context, const Focus& from, Route route, NodeVisitor visit) const;
};

}  // namespace levity::data
