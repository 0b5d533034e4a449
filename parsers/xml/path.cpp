#include "parsers/xml/path.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "engine/support/text.hpp"
#include "parsers/xml/compose.hpp"
#include "parsers/xml/document.hpp"
#include "parsers/xml/markup.hpp"
#include "parsers/xml/plain.hpp"
#include "parsers/xml/restructure.hpp"

namespace levity::xml {
namespace {

constexpr std::size_t kEvery = std::numeric_limits<std::size_t>::max();

/// What stands in brackets after the call.
struct Index {
  bool all = false;
  /// From 1, or from the end if negative. Zero is none.
  std::int64_t number = 0;
};

XmlDocument& document_of(const Context& context) { return XmlDocument::of(*context.message.document); }

Node& current_node(const Context& context) {
  XmlDocument& document = document_of(context);
  return document.current == nullptr ? document.tree().document() : *document.current;
}

Query::Result evaluate(const Query& query, const Context& context) {
  return query.evaluate(current_node(context), [&](const std::string& name) {
    const auto found = context.message.variables.find(name);
    if (found == context.message.variables.end()) {
      throw Fault(fmt::format("the XPath reads ${0}, and no step has set var.{0}", name));
    }
    return found->second;
  });
}

void refuse_grouping(const Grouping& with) {
  if (with) {
    throw Fault("`with` is only for HL7 paths; an element owns what is inside it");
  }
}

/// A value that is the same already keeps its spelling.
void set_value(Tree& tree, Node& node, const std::string& value) {
  if (!(node.is_element() || node.is_text() || node.is_attribute()) || node.declares_namespace()) {
    throw Fault("only elements, attributes and text can be set");
  }
  if (!node.is_gone() && (!node.elements().empty() || node.value() != value)) {
    tree.set_value(node, value);
  }
}

/// Without the white space that YAML leaves around markup.
std::string content_of(Pieces pieces) {
  const std::string content = compose(pieces);
  const std::string_view bare = trim(content);
  return bare.starts_with('<') && bare.ends_with('>') ? std::string(bare) : content;
}

class XmlPath final : public Path {
 public:
  XmlPath(std::string text, Xpath xpath, Index index)
      : text_(std::move(text)), xpath_(std::move(xpath)), index_(index), whole_(library().query(xpath_.standard)) {
    if (!xpath_.start.empty()) {
      start_ = library().query(xpath_.start);
    }
    // In XPath 1.0 the type of a result does not depend on the document.
    Tree sample("<sample/>");
    type_ = whole_->evaluate(sample.document(), [](const std::string&) { return Value(); }).type;
    if (type_ != Query::Type::kNodes && (index.all || index.number != 0)) {
      throw Fault("this XPath gives one value, so it takes no index");
    }
  }

  const std::string& text() const override { return text_; }
  bool reads_list() const override { return index_.all; }
  bool reads_text() const override { return !index_.all && type_ != Query::Type::kOther; }

  void check(Use /*use*/) const override {
    if (type_ != Query::Type::kNodes) {
      throw Fault("this XPath gives a value, and not a place in the message");
    }
  }
  void check(Pieces /*content*/) const override {}

  Value read(const Context& context) const override {
    return read_as<XmlDocument>(context, [&] { return read_own(context); });
  }

  Value read_own(const Context& context) const {
    if (type_ != Query::Type::kNodes) {
      return evaluate(*whole_, context).value;
    }
    Value::List values;
    for (const Node* node : find(context, 1)) {
      values.emplace_back(node->value());
    }
    if (index_.all) {
      return values;
    }
    return values.empty() ? Value() : std::move(values.front());
  }

  void write(const Context& context, Pieces content) const override {
    const std::string value = text_of(content);
    const bool creates = index_.all && !xpath_.steps.empty() && xpath_.steps.back().axis == PlainStep::Axis::kAttribute;
    Nodes nodes = creates ? reach_in_each(context) : find(context, 1);
    if (nodes.empty() && !index_.all) {
      nodes = create(context);
    }
    for (Node* node : nodes) {
      set_value(document_of(context).tree(), *node, value);
    }
  }

  void update(const Context& context, Change change) const override {
    const Nodes nodes = find(context, 1);
    for (Node* node : nodes) {
      change(node->value(), [&](Pieces content) { set_value(document_of(context).tree(), *node, text_of(content)); });
    }
    if (nodes.empty() && !index_.all) {
      change(Value(), [&](Pieces content) { write(context, content); });
    }
  }

  void each(const Context& context, const Grouping& with, FunctionRef<void()> body) const override {
    refuse_grouping(with);
    for (Node* node : find(context, kEvery)) {
      if (!node->is_gone()) {
        const Restore outer(document_of(context).current, node);
        body();
      }
    }
  }

  std::vector<std::unique_ptr<Document>> split(const Context& context, const Grouping& with) const override {
    refuse_grouping(with);
    XmlDocument& document = document_of(context);
    std::vector<std::unique_ptr<Document>> parts;
    for (std::string& part : xml::split(document.tree(), find(context, kEvery))) {
      parts.push_back(document.with_text(share(std::move(part))));
    }
    return parts;
  }

  void erase(const Context& context, const Grouping& with) const override {
    refuse_grouping(with);
    xml::erase(document_of(context).tree(), find(context, kEvery));
  }

  void insert(const Context& context, const Insertion& insertion) const override {
    Tree& tree = document_of(context).tree();
    const Nodes sources = sources_of(context, insertion);
    if (insertion.source != nullptr && sources.empty()) {
      return;
    }
    Nodes anchors = find(context, 1);
    if (anchors.empty() && !index_.all) {
      anchors = insertion.side == Insertion::Side::kInto ? create(context) : throw missing();
    }
    std::erase_if(anchors, [](const Node* anchor) { return anchor->is_gone(); });
    // All copies are taken before any is placed, or a later one could hold an earlier one.
    std::vector<std::vector<std::string>> contents;
    contents.reserve(anchors.size());
    std::size_t bytes = 0;
    for (Node* anchor : anchors) {
      contents.push_back(contents_for(tree, holder_of(*anchor, insertion.side), insertion, sources));
      for (const std::string& content : contents.back()) {
        bytes += sizeof(std::string) + content.size();
      }
      tree.require_room(bytes);
    }
    for (std::size_t i = 0; i < anchors.size(); ++i) {
      for (const std::string& content : contents[i]) {
        place(tree, *anchors[i], insertion.side, content);
      }
    }
    if (insertion.move && !anchors.empty()) {
      xml::erase(tree, sources);
    }
  }

  void renumber(const Context& context) const override {
    std::map<const Node*, std::size_t> counts;
    for (Node* node : xpath_.steps.empty() || index_.number != 0 ? find(context, kEvery) : reach_in_each(context)) {
      if (!node->elements().empty()) {
        throw Fault("name the attribute or element that gets the number", R"(such as xpath("//item/@number"))");
      }
      set_value(document_of(context).tree(), *node, std::to_string(++counts[node->parent->parent]));
    }
  }

 private:
  Fault missing() const { return Fault(fmt::format("the message has no {}", text_)); }

  /// Where the plain steps start.
  Nodes starts(const Context& context) const {
    if (start_) {
      return evaluate(*start_, context).nodes;
    }
    return {xpath_.absolute ? &document_of(context).tree().document() : &current_node(context)};
  }

  /// The matches that the index picks, or the first `unindexed` if there is none.
  Nodes find(const Context& context, std::size_t unindexed) const {
    check(Use::kSelect);
    const std::size_t wanted = index_.number > 0 ? static_cast<std::size_t>(index_.number) : unindexed;
    const std::size_t most = index_.all || index_.number < 0 ? kEvery : wanted;
    Nodes nodes;
    if (start_) {
      nodes = evaluate(*whole_, context).nodes;
      nodes.resize(std::min(most, nodes.size()));
    } else {
      follow(*starts(context).front(), xpath_.steps, most, nodes);
    }
    if (index_.number == 0) {
      return nodes;
    }
    const std::int64_t at = index_.number > 0 ? index_.number - 1 : std::ssize(nodes) + index_.number;
    return at >= 0 && at < std::ssize(nodes) ? Nodes{nodes[at]} : Nodes();
  }

  /// Gives what it has created, which is nothing inside a node that is gone.
  Nodes create(const Context& context) const {
    const Nodes from = index_.number == 0 ? starts(context) : Nodes();
    if (from.empty()) {
      throw Fault(missing().cause() + ", and it cannot be created",
                  "only plain steps such as /name and /@name are created, below something that exists");
    }
    return from.front()->is_gone() ? Nodes() : Nodes{&reach(document_of(context).tree(), *from.front(), xpath_.steps)};
  }

  /// Every match, with the last step created wherever the steps before it lead.
  Nodes reach_in_each(const Context& context) const {
    const PlainSteps steps = xpath_.steps;
    Nodes owners;
    for (Node* start : starts(context)) {
      follow(*start, steps.first(steps.size() - 1), kEvery, owners);
    }
    for (Node* owner : owners) {
      if (!owner->is_gone()) {
        reach(document_of(context).tree(), *owner, steps.last(1));
      }
    }
    return find(context, kEvery);
  }

  static Nodes sources_of(const Context& context, const Insertion& insertion) {
    const auto* source = dynamic_cast<const XmlPath*>(insertion.source);
    if (source == nullptr && insertion.source != nullptr) {
      throw Fault("only what an xpath() names can be copied or moved to one");
    }
    return source == nullptr ? Nodes() : source->find(context, kEvery);
  }

  /// In the order in which they are to be placed.
  static std::vector<std::string> contents_for(const Tree& tree, const Node& holder, const Insertion& insertion,
                                               const Nodes& sources) {
    std::vector<std::string> contents;
    if (insertion.source == nullptr) {
      check_content(contents.emplace_back(content_of(insertion.content)), holder);
    }
    for (const Node* above = &holder; above != nullptr && insertion.move; above = above->parent) {
      if (std::ranges::count(sources, above) > 0) {
        throw Fault("an element cannot be moved into itself");
      }
    }
    for (const Node* source : sources) {
      if (source->is_text() && insertion.move) {
        throw Fault("text cannot be moved by itself", "use `set` and `delete`");
      }
      contents.push_back(copy_for(tree, *source, holder));
    }
    if (insertion.side == Insertion::Side::kAfter) {
      std::ranges::reverse(contents);
    }
    return contents;
  }

  std::string text_;
  Xpath xpath_;
  Index index_;
  std::unique_ptr<Query> whole_;
  /// There is none if the whole path is plain.
  std::unique_ptr<Query> start_;
  Query::Type type_ = Query::Type::kNodes;
};

std::string take_constant(Scanner& scanner) {
  scanner.skip_space();
  if (scanner.peek() != '"' && scanner.peek() != '\'') {
    scanner.fail("expected text in quotes", "to compare with a value, set var.NAME and write $NAME in the XPath");
  }
  return scanner.take_string();
}

Bindings take_bindings(Scanner& scanner) {
  Bindings bindings;
  while (scanner.take_symbol(",")) {
    const bool declares = scanner.take_symbol("xmlns:");
    const std::string prefix(scanner.take_while([](char c) { return is_word(c) || c == '-' || c == '.'; }));
    if (!declares || !library().is_name(prefix) || prefix.starts_with("xml") || !scanner.take_symbol("=")) {
      scanner.fail("expected a prefix and its namespace", R"(such as xmlns:v3="urn:hl7-org:v3")");
    }
    const std::string uri = take_constant(scanner);
    if (uri.empty() || uri.find('"') != std::string::npos || !bindings.emplace(prefix, uri).second) {
      scanner.fail("a prefix is bound once, to a URI");
    }
  }
  return bindings;
}

Index take_index(Scanner& scanner) {
  if (!scanner.take("[")) {
    return {};
  }
  Index index{scanner.take_symbol("*")};
  if (!index.all) {
    index.number = parse_integer(scanner.take_while([](char c) { return is_digit(c) || c == '-'; })).value_or(0);
  }
  if ((!index.all && index.number == 0) || !scanner.take_symbol("]")) {
    scanner.fail("after xpath(), brackets hold `*` or a position counted from 1", "put a condition inside the XPath");
  }
  return index;
}

}  // namespace

PathPtr compile_xpath(Scanner& scanner) {
  const std::size_t start = scanner.position();
  if (!scanner.take("xpath(")) {
    return nullptr;
  }
  const std::size_t inside = scanner.position();
  const std::string xpath = take_constant(scanner);
  const Bindings bindings = take_bindings(scanner);
  scanner.expect(")");
  const Index index = take_index(scanner);
  try {
    if (xpath.find("${") != std::string::npos) {
      throw Fault("an XPath cannot hold `${}`", "set var.NAME, and write $NAME without quotes around it");
    }
    return std::make_shared<XmlPath>(std::string(scanner.since(start)), Xpath::parse(xpath, bindings), index);
  } catch (const Fault& fault) {
    throw SyntaxFault(inside, fault.cause(), fault.detail());
  }
}

}  // namespace levity::xml
