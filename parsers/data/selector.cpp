#include "parsers/data/selector.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/support/text.hpp"
#include "parsers/data/document.hpp"
#include "parsers/json/syntax.hpp"

namespace levity::data {
namespace {

/// `@` and `#` start the names that XML's attributes and text get.
bool is_name_part(char c) { return is_word(c) || c == '-' || c == '@' || c == '#' || static_cast<signed char>(c) < 0; }

Step take_brackets(Scanner& scanner, FunctionRef<Expression()> condition) {
  Step step{.name = {}, .all = scanner.take_symbol("*")};
  scanner.skip_space();
  const char first = scanner.peek();
  if (!step.all && (first == '"' || first == '\'')) {
    step.name = scanner.take_string();
  } else if (!step.all && (is_digit(first) || first == '-')) {
    step.index = parse_integer(scanner.take_while([](char c) { return is_digit(c) || c == '-'; }));
    if (!step.index) {
      scanner.fail("expected a position", "arrays count from 0, or from the end with -1");
    }
  } else if (first == '?' || first == '@') {
    scanner.fail("not a condition", R"(inside brackets `$` is the item, as in $.ids[$.type == "MR"])");
  } else if (!step.all || first != ']') {
    step.test = condition();
  }
  if (scanner.take_symbol("=")) {
    scanner.fail("`=` is not an operator", "compare with `==`");
  }
  scanner.expect("]");
  return step;
}

bool take_start(Scanner& scanner, Selector& path) {
  if (scanner.take("var.")) {
    path.variable = scanner.take_word();
    return scanner.peek() == '.' || scanner.peek() == '[';
  }
  path.absolute = scanner.take("/");
  while (!path.absolute && scanner.take("../")) {
    ++path.ups;
  }
  return scanner.take("$") && scanner.peek() != '{';
}

/// The object that holds a node, past any arrays.
Node* owner_of(const Node& node) {
  Node* owner = node.parent;
  while (owner != nullptr && owner->is_array()) {
    owner = owner->parent;
  }
  return owner;
}

Focus message_focus(const Context& context) {
  auto* document = dynamic_cast<DataDocument*>(context.message.document.get());
  if (document == nullptr) {
    throw Fault(fmt::format("the message is {}, so a `$` path cannot read it", context.message.document->format()));
  }
  return {document->tree(), document->base(), document->names_loosely()};
}

void for_each_item(Tree& tree, Node& node, FunctionRef<bool(Node&)> visit) {
  if (!node.is_array() && !node.is_null()) {
    visit(node);
  }
  for (Node* item = node.is_array() ? tree.children(node) : nullptr; item != nullptr && visit(*item);) {
    item = item->next;
  }
}

Node* item_at(Tree& tree, Node& node, std::int64_t index) {
  if (!node.is_array()) {
    return (index == 0 || index == -1) && !node.is_null() ? &node : nullptr;
  }
  tree.children(node);
  Node* item = index < 0 ? node.last : node.first;
  for (std::int64_t left = index < 0 ? -(index + 1) : index; left > 0 && item != nullptr; --left) {
    item = index < 0 ? item->previous : item->next;
  }
  return item;
}

bool passes(const Step& step, const Context& context, const Focus& item) {
  const Restore outer(context.run.focus, &item);
  return !step.test || step.test->test(context);
}

/// For `try`: a member that is missing here, and that the user may have meant further out.
void explain_miss(const Selector& path, const Context& context, const Focus& from, const std::string& name) {
  if (Node* near = from.tree.member(from.node, name, true)) {
    context.run.observer->warn(fmt::format("{} finds nothing, but there is {}", path.text, quote(near->name)));
    return;
  }
  std::string ups = "../";
  for (Node* owner = owner_of(from.node); owner != nullptr; owner = owner_of(*owner), ups += "../") {
    if (path.text.starts_with('$') && from.tree.member(*owner, name) != nullptr) {
      context.run.observer->warn(
          fmt::format("{0} finds nothing, because `$` is the current item here; write {1}{0}", path.text, ups));
      return;
    }
  }
  if (from.names_loosely) {
    context.run.observer->warn(fmt::format("{} finds nothing, because there is no such column", path.text));
  }
}

/// Makes room for a member or an item in a place that holds nothing yet.
void make_container(const Selector& path, const Focus& place, const Step& step) {
  Node& node = place.node;
  if (node.is_null() || node.text == R"("")") {
    place.tree.replace(node, step.name ? "{}" : "[]");
  } else if (step.name && !node.is_object() && !node.is_array()) {
    throw Fault(fmt::format("{} cannot be set, because a single value stands where it needs an object", path.text));
  }
}

}  // namespace

std::optional<Selector> Selector::parse(Scanner& scanner, FunctionRef<Expression()> condition) {
  Selector path;
  const std::size_t start = scanner.position();
  if (Scanner ahead = scanner; take_start(ahead, path)) {
    scanner = ahead;
  } else {
    return std::nullopt;
  }
  while (path.steps.size() < json::kDeepest) {
    if (scanner.take("[")) {
      path.steps.push_back(take_brackets(scanner, condition));
    } else if (scanner.peek() == '.' && is_name_part(scanner.peek(1))) {
      scanner.advance(1);
      path.steps.push_back({std::string(scanner.take_while(is_name_part))});
    } else {
      break;
    }
  }
  if (const char next = scanner.peek(); next == '.' || next == '[' || next == '(' || is_word(next)) {
    scanner.fail("not a path", R"(paths look like $.name[0].family or $["Date of birth"])");
  }
  path.text = scanner.since(start);
  return path;
}

void Selector::start(const Context& context, FunctionRef<void(const Focus&)> use) const {
  if (!variable.empty()) {
    if (const auto found = context.message.variables.find(variable); found != context.message.variables.end()) {
      const std::string json = found->second.json();
      Tree tree(json);
      use({tree, tree.root(), false, false});
    }
    return;
  }
  const Focus focus = context.run.focus == nullptr || absolute ? message_focus(context) : *context.run.focus;
  Node* node = absolute ? &focus.tree.root() : &focus.node;
  for (int up = 0; up < ups && node != nullptr; ++up) {
    node = owner_of(*node);
  }
  if (node != nullptr) {
    use(focus.on(*node));
  }
}

void Selector::walk(const Context& context, const Focus& from, Route route, Unindexed unindexed,
                    NodeVisitor visit) const {
  Node& node = from.node;
  if (route.empty()) {
    if (unindexed != Unindexed::kEveryItem || (!steps.empty() && !steps.back().name)) {
      visit(node);
      return;
    }
    for_each_item(from.tree, node, [&](Node& item) { return visit(item), true; });
    return;
  }
  const Step& step = route.front();
  const auto go_on = [&](Node* next) {
    if (next != nullptr) {
      walk(context, from.on(*next), route.subspan(1), unindexed, visit);
    }
  };
  if (step.index) {
    go_on(item_at(from.tree, node, *step.index));
  } else if (!step.name) {
    for_each_item(from.tree, node, [&](Node& item) {
      const bool chosen = passes(step, context, from.on(item));
      go_on(chosen ? &item : nullptr);
      return step.all || !chosen;
    });
  } else if (node.is_array()) {
    for_each_item(from.tree, node, [&](Node& item) {
      walk(context, from.on(item), route, unindexed, visit);
      return unindexed != Unindexed::kFirst;
    });
    if (context.run.observer != nullptr && unindexed == Unindexed::kFirst && node.first != node.last) {
      context.run.observer->warn(fmt::format("{} means the first of several items; index it, or use `each`", text));
    }
  } else if (Node* member = from.tree.member(node, *step.name, from.names_loosely)) {
    go_on(member);
  } else if (context.run.observer != nullptr && route.size() == steps.size()) {
    explain_miss(*this, context, from, *step.name);
  }
}

void Selector::reach(const Context& context, const Focus& from, Route route, NodeVisitor visit) const {
  // Nothing is added on the way to a search, which would find nothing there.
  const auto last_search = std::find_if(route.rbegin(), route.rend(), [](const Step& s) { return s.all || s.test; });
  if (const auto searched = static_cast<std::size_t>(route.rend() - last_search); searched > 0) {
    std::vector<Node*> found;
    walk(context, from, route.first(searched), Unindexed::kFirst, [&](Node& node) { found.push_back(&node); });
    for (Node* node : found) {
      reach(context, from.on(*node), route.subspan(searched), visit);
    }
    return;
  }
  if (route.empty()) {
    visit(from.node);
    return;
  }
  const Step& step = route.front();
  make_container(*this, from, step);
  Tree& tree = from.tree;
  Node& node = from.node;
  const bool by_name = step.name && node.is_object();
  const std::int64_t index = step.index.value_or(0);
  Node* next = by_name ? tree.member(node, *step.name, from.names_loosely) : item_at(tree, node, index);
  if (next == nullptr) {
    const bool follows_last = index == 0 || index == -1 || (index > 0 && item_at(tree, node, index - 1) != nullptr);
    if (!by_name && (!node.is_array() || !follows_last)) {
      throw Fault(fmt::format("{} cannot be set, because the items before it are missing", text));
    }
    next = &tree.insert(node, nullptr, by_name ? *step.name : "", "null");
  }
  reach(context, from.on(*next), step.name && !by_name ? route : route.subspan(1), visit);
}

}  // namespace levity::data
