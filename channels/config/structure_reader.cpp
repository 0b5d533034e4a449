// The part of Reader that compiles templates in the shape of YAML's lists and maps.

#include "channels/config/reader.hpp"
#include "engine/support/text.hpp"

namespace levity::config {

Template Reader::content(const Node& node) {
  if (node.kind == Node::Kind::kScalar) {
    return compile_template(node);
  }
  return Template::structure(Expression(
      [shape = structure(node)](const Context& context) { return shape.value(context).value_or(Value::List()); }));
}

Structure Reader::structure(const Node& node) {
  Structure shape;
  if (node.kind == Node::Kind::kScalar) {
    attempt(node, [&] { shape.text = compile_template(node); });
    return shape;
  }
  if (node.is_list()) {
    for (const Node& item : node.items) {
      shape.items.push_back(structure(item));
    }
    return shape;
  }
  std::vector<std::string> names;
  for (std::size_t i = 0; i < node.keys.size(); ++i) {
    if (const Node& key = node.keys[i]; key.text != "$for" && key.text != "$if" && key.text != "$value") {
      attempt(key, [&] { names.push_back(text(key)); });
      if (key.unquoted && key.text.size() > 1 && key.text[0] == '$' && is_letter(key.text[1])) {
        report(key.place, "this is not `$for`, `$if` or `$value`", "for a member of this name, put it in quotes");
      }
      shape.items.push_back(structure(node.items[i]));
    }
  }
  if (const Node* value = node.find("$value"); value == nullptr) {
    shape.names = std::move(names);
  } else if (!names.empty() || value->find("$for") != nullptr || value->find("$if") != nullptr) {
    report(node.find_key("$value")->place, "`$value` stands alone beside one `$for` and one `$if`",
           "to nest another loop, put it in a list");
  } else {
    shape = structure(*value);
  }
  if (const Node* loop = node.find("$for")) {
    attempt(*loop, [&] {
      shape.loop = path(*loop);
      shape.loop->check(Path::Use::kSelect);
    });
  }
  if (const Node* condition = node.find("$if")) {
    attempt(*condition, [&] { shape.condition = expression(*condition, OptionType::kCondition); });
  }
  return shape;
}

}  // namespace levity::config
