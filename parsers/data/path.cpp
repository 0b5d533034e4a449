#include "parsers/data/path.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/data/document.hpp"
#include "parsers/data/selector.hpp"

namespace levity::data {
namespace {

using Nodes = std::vector<Node*>;

std::string json_of(Pieces content) {
  if (const Value* value = lone_value(content)) {
    return value->json();
  }
  return content.front().typed ? text_of(content) : json_string(text_of(content));
}

/// Whether it has gone from its tree, by itself or with what held it.
bool is_gone(const Node& node) { return node.removed || (node.parent != nullptr && is_gone(*node.parent)); }

void refuse_grouping(const Grouping& with) {
  if (with) {
    throw Fault("`with` names segments, so it is only for HL7 paths");
  }
}

class DataPath final : public Path {
 public:
  explicit DataPath(Selector selector)
      : path_(std::move(selector)), lists_(std::ranges::any_of(path_.steps, &Step::all)) {}

  const std::string& text() const override { return path_.text; }
  bool reads_list() const override { return lists_; }
  bool reads_text() const override { return false; }
  bool takes_structure() const override { return true; }

  void check(Use use) const override {
    if (!path_.variable.empty() && use != Use::kSelect) {
      throw Fault("a path into a variable can only be read, or looped over");
    }
  }
  void check(Pieces /*content*/) const override {}

  Value read(const Context& context) const override {
    return path_.variable.empty() ? read_as<DataDocument>(context, [&] { return read_own(context); })
                                  : read_own(context);
  }

  Value read_own(const Context& context) const {
    Value value;
    Value::List list;
    path_.start(context, [&](const Focus& from) {
      path_.walk(context, from, path_.steps, Unindexed::kFirst,
                 [&](Node& node) { (lists_ ? list.emplace_back() : value) = from.tree.value(node); });
    });
    return lists_ ? std::move(list) : std::move(value);
  }

  void write(const Context& context, Pieces content) const override {
    const std::string json = json_of(content);
    change(context, [&](const Focus& from) {
      path_.reach(context, from, path_.steps, [&](Node& node) { from.tree.replace(node, json); });
    });
  }

  void update(const Context& context, Change change_value) const override {
    change(context, [&](const Focus& from) {
      const Nodes nodes = find(context, from, Unindexed::kFirst);
      for (Node* node : nodes) {
        change_value(from.tree.value(*node), [&](Pieces content) { from.tree.replace(*node, json_of(content)); });
      }
      if (nodes.empty() && !lists_) {
        change_value(Value(), [&](Pieces content) { write(context, content); });
      }
    });
  }

  void each(const Context& context, const Grouping& with, FunctionRef<void()> body) const override {
    refuse_grouping(with);
    path_.start(context, [&](const Focus& from) {
      for (Node* node : find(context, from, Unindexed::kEveryItem)) {
        if (!is_gone(*node)) {
          const Focus item = from.on(*node);
          const Restore outer(context.run.focus, &item);
          body();
        }
      }
    });
  }

  std::vector<std::unique_ptr<Document>> split(const Context& context, const Grouping& with) const override {
    constexpr std::size_t kMostBytes = 900 * kMiB;
    refuse_grouping(with);
    std::vector<std::unique_ptr<Document>> parts;
    std::size_t bytes = 0;
    path_.start(context, [&](const Focus& from) {
      for (const Node* node : find(context, from, Unindexed::kEveryItem)) {
        parts.push_back(dynamic_cast<DataDocument&>(*context.message.document).part(*node));
        bytes += parts.back()->footprint();
        if (bytes > kMostBytes) {
          throw Fault("the parts, each with what stood around it, would have more than 900 MiB together",
                      "first `delete` what they do not need");
        }
      }
    });
    return parts;
  }

  void erase(const Context& context, const Grouping& with) const override {
    refuse_grouping(with);
    change(context, [&](const Focus& from) {
      for (Node* node : find(context, from, Unindexed::kEvery)) {
        remove(from.tree, *node);
      }
    });
  }

  void insert(const Context& context, const Insertion& insertion) const override {
    std::vector<std::string> items;
    Nodes moved;
    if (insertion.source == nullptr) {
      items.push_back(json_of(insertion.content));
    } else {
      moved = take_items(context, insertion, items);
    }
    change(context, [&](const Focus& from) {
      const Nodes added = items.empty() ? Nodes() : place(context, from, insertion.side, items);
      for (std::size_t i = 0; i < moved.size() && !added.empty(); ++i) {
        remove(from.tree, *moved[i]);
      }
      if (std::ranges::any_of(added, [](const Node* node) { return is_gone(*node); })) {
        throw Fault(fmt::format("{} is inside what is to be moved, or has been deleted", path_.text));
      }
    });
  }

  void renumber(const Context& context) const override {
    if (path_.steps.empty() || !path_.steps.back().name) {
      throw Fault("name the member that gets the number", "such as $.results[*].position");
    }
    change(context, [&](const Focus& from) {
      const Route route = path_.steps;
      Nodes items;
      path_.walk(context, from, route.first(route.size() - 1), Unindexed::kEveryItem,
                 [&](Node& item) { items.push_back(&item); });
      std::size_t number = 0;
      for (std::size_t i = 0; i < items.size(); ++i) {
        number = i > 0 && items[i]->parent == items[i - 1]->parent ? number + 1 : 1;
        path_.reach(context, from.on(*items[i]), route.last(1),
                    [&](Node& node) { from.tree.replace(node, std::to_string(number)); });
      }
    });
  }

 private:
  Nodes find(const Context& context, const Focus& from, Unindexed unindexed) const {
    Nodes nodes;
    path_.walk(context, from, path_.steps, unindexed, [&](Node& node) { nodes.push_back(&node); });
    return nodes;
  }

  void change(const Context& context, FunctionRef<void(const Focus&)> work) const {
    bool found = false;
    path_.start(context, [&](const Focus& from) {
      if (!from.writable) {
        throw Fault(fmt::format("{} is inside a variable here, and cannot be changed; the message is /$", path_.text));
      }
      found = true;
      work(from);
    });
    if (!found) {
      throw Fault(fmt::format("{} leads out of the message", path_.text));
    }
  }

  /// A member goes together with any others of its name, or an earlier one would come to count.
  static void remove(Tree& tree, Node& node) {
    if (node.parent == nullptr) {
      throw Fault("the whole message cannot be deleted", "to drop it, use `filter`");
    }
    tree.remove(node);
    while (Node* twin = tree.member(*node.parent, node.name)) {
      tree.remove(*twin);
    }
  }

  /// Adds the JSON of what is to be copied or moved to `items`. Returns the nodes that must then go.
  static Nodes take_items(const Context& context, const Insertion& insertion, std::vector<std::string>& items) {
    const auto* source = dynamic_cast<const DataPath*>(insertion.source);
    if (source == nullptr) {
      throw Fault("only what a `$` path names can be copied or moved to one");
    }
    Nodes nodes;
    source->change(context, [&](const Focus& from) { nodes = source->find(context, from, Unindexed::kEveryItem); });
    for (const Node* node : nodes) {
      Tree::write(*node, items.emplace_back());
    }
    return insertion.move ? nodes : Nodes();
  }

  /// Returns the new nodes.
  Nodes place(const Context& context, const Focus& from, Insertion::Side side,
              const std::vector<std::string>& items) const {
    Nodes added;
    const auto add = [&](Node& array, Node* before) {
      if (!array.is_array()) {
        throw Fault(fmt::format("{} is not {}an array", path_.text, side == Insertion::Side::kInto ? "" : "in "));
      }
      for (const std::string& item : items) {
        added.push_back(&from.tree.insert(array, before, "", item));
      }
    };
    if (side == Insertion::Side::kInto) {
      path_.reach(context, from, path_.steps, [&](Node& array) {
        if (array.is_null()) {
          from.tree.replace(array, "[]");
        }
        add(array, nullptr);
      });
    }
    for (Node* anchor : side == Insertion::Side::kInto ? Nodes() : find(context, from, Unindexed::kFirst)) {
      if (anchor->parent == nullptr || anchor->removed) {
        throw Fault(fmt::format("{} is not in an array", path_.text));
      }
      add(*anchor->parent, side == Insertion::Side::kBefore ? anchor : anchor->next);
    }
    if (added.empty() && !lists_) {
      throw Fault(fmt::format("the message has no {}", path_.text));
    }
    return added;
  }

  Selector path_;
  bool lists_;
};

}  // namespace

PathPtr compile_path(Scanner& scanner, FunctionRef<Expression()> condition) {
  auto selector = Selector::parse(scanner, condition);
  return selector ? std::make_shared<DataPath>(std::move(*selector)) : nullptr;
}

}  // namespace levity::data
