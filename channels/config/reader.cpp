#include "channels/config/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "channels/config/scalars.hpp"
#include "engine/support/text.hpp"

namespace levity::config {
namespace {

std::vector<std::string> names_of(const std::vector<OptionSpec>& specs) {
  std::vector<std::string> names;
  std::ranges::transform(specs, std::back_inserter(names), &OptionSpec::name);
  return names;
}

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

void require_map(const Node& node) {
  if (!node.is_map()) {
    throw Fault("expected lines of `key: value`");
  }
}

/// A component's options as a map, where one value stands for them all.
Node spelled_out(const ComponentSpec& spec, const Node& key, const Node& node) {
  const auto shorthand = std::ranges::find(spec.options, spec.shorthand, &OptionSpec::name);
  const bool takes_map = shorthand != spec.options.end() && shorthand->type == OptionType::kAssignments;
  if (shorthand == spec.options.end() || node.blank || (node.is_map() && !takes_map)) {
    Node map = node;
    map.place = node.is_map() ? key.place : node.place;
    return map;
  }
  return {.kind = Node::Kind::kMap,
          .place = key.place,
          .items = {node},
          .keys = {{.place = node.place, .text = spec.shorthand}}};
}

}  // namespace

const std::string& scalar(const Node& node) {
  if (node.kind != Node::Kind::kScalar) {
    throw Fault(
        node.is_list() ? "expected text, and YAML reads this as a list" : "expected text, and YAML reads this as a map",
        "quote the value: put it in single quotes");
  }
  return node.text;
}

std::vector<std::string> free_keys(const Node& map) {
  std::vector<std::string> keys;
  for (const Node& key : map.keys) {
    if (key.text.starts_with("x-")) {
      keys.push_back(key.text);
    }
  }
  return keys;
}

Reader::Reader(const Registry& registry, Workspace& workspace)
    : registry_(registry), workspace_(workspace), names_(workspace.names(registry)) {
  names_.variable_read = [this](const std::string& name) { variables_read_.emplace(name, current_->place); };
  names_.path_compiled = [this](const Path& path, std::size_t offset) {
    if (const auto doubt = path.doubt(); doubt && current_ != nullptr) {
      workspace_.diagnostics().add(
          {current_->place_of(offset), doubt->cause(), doubt->detail(), Diagnostic::Severity::kWarning});
    }
  };
}

void Reader::report(const Place& place, std::string cause, std::string fix) {
  workspace_.diagnostics().add({place, std::move(cause), std::move(fix)});
}

void Reader::attempt(const Node& node, FunctionRef<void()> work, bool secret) {
  const auto add = [&](const Place& place, const Fault& fault) {
    workspace_.diagnostics().add({.place = place, .cause = fault.cause(), .fix = fault.detail(), .secret = secret});
  };
  const Node* outer = std::exchange(current_, &node);
  try {
    work();
  } catch (const SyntaxFault& fault) {
    add(node.place_of(fault.offset()), fault);
  } catch (const OptionFault& fault) {
    const Node* key = node.find_key(fault.option());
    add((key == nullptr ? node : *key).place, fault);
  } catch (const Fault& fault) {
    add(node.place, fault);
  }
  current_ = outer;
}

Options Reader::options(const Node& map, const std::vector<OptionSpec>& specs, const std::vector<std::string>& others) {
  Options options;
  options.root = workspace_.root();
  std::vector<std::string> known = names_of(specs);
  known.insert(known.end(), others.begin(), others.end());
  if (!map.is_map() && !map.blank) {
    report(map.place, "expected lines of `key: value`", fmt::format("the keys here are: {}", fmt::join(known, ", ")));
    return options;
  }
  const Watch spelling(*this);
  for (const Node& key : map.keys) {
    if (!has(known, key.text)) {
      report(key.place, fmt::format("unknown key `{}`", key.text), suggest(key.text, known));
    }
  }
  const bool misspelt = !spelling.clean();
  for (const OptionSpec& spec : specs) {
    const Node fallback{.place = map.place, .text = spec.fallback};
    const Node* node = map.find(spec.name);
    if (node == nullptr && spec.required && !misspelt) {
      report(map.place, fmt::format("`{}` is missing", spec.name), spec.help);
    } else if (spec.type != OptionType::kOwn && (node != nullptr || !spec.fallback.empty())) {
      const Node& given = node == nullptr ? fallback : *node;
      attempt(given, [&] { options.set(spec.name, value(spec, given, map)); }, spec.secret);
    }
  }
  return options;
}

void Reader::choose(const Node& map, const std::string& kind, const std::vector<std::string>& names,
                    FunctionRef<const ComponentSpec&(std::size_t)> spec_at, const std::vector<OptionSpec>& siblings,
                    FunctionRef<void(std::size_t, const Options&)> use) {
  const std::vector<std::string> sibling_names = names_of(siblings);
  const Node* chosen = nullptr;
  for (const Node& key : map.keys) {
    if (has(names, key.text) && std::exchange(chosen, &key) != nullptr) {
      report(key.place, fmt::format("a {} is of one kind, and this is a second", kind),
             kind == "step" ? "start another step with `-`" : "");
      return;
    }
  }
  if (chosen == nullptr) {
    // A key that is not known has been reported with the siblings.
    if (std::ranges::all_of(map.keys, [&](const Node& key) { return has(sibling_names, key.text); }) &&
        (map.is_map() || map.blank)) {
      report(map.place, fmt::format("the {} does not say what kind it is", kind),
             fmt::format("add one of: {}", fmt::join(names, ", ")));
    }
    return;
  }
  const auto index = static_cast<std::size_t>(std::ranges::find(names, chosen->text) - names.begin());
  read_component(spec_at(index), *chosen, *map.find(chosen->text), [&](const Options& read) { use(index, read); });
}

void Reader::read_component(const ComponentSpec& spec, const Node& key, const Node& given,
                            FunctionRef<void(const Options&)> use) {
  const Node node = spelled_out(spec, key, given);
  const Watch watch(*this);
  const Options read = options(node, spec.options);
  if (watch.clean()) {
    attempt(node, [&] { use(read); });
  }
}

std::any Reader::value(const OptionSpec& spec, const Node& node, const Node& parent) {
  switch (spec.type) {
    case OptionType::kTemplate:
      return compile_template(node);
    case OptionType::kContent:
      return content(node);
    case OptionType::kFormat:
      return format(node);
    case OptionType::kVariable:
      return variable(text(node));
    case OptionType::kCondition:
    case OptionType::kExpression:
      return expression(node, spec.type);
    case OptionType::kPath:
      return path(node);
    case OptionType::kAssignments:
      return assignments(node);
    case OptionType::kSteps:
    case OptionType::kInnerSteps:
      return steps(node, spec.type == OptionType::kInnerSteps);
    case OptionType::kSharedSteps:
      return shared_steps(node, parent.find("with"));
    case OptionType::kFile:
      return LoadedFile{text(node), workspace_.read_bytes(workspace_.root() / text(node))};
    case OptionType::kTemplates:
      return templates(node);
    case OptionType::kTexts:
      return each_item<std::string>(node, [&](const Node& item) { return text(item); });
    case OptionType::kPaths:
      return each_item<PathPtr>(node, [&](const Node& item) { return path(item); });
    case OptionType::kObject:
      return object(spec, node);
    case OptionType::kResource:
      return resource(spec.choices.front(), text(node));
    case OptionType::kObjects:
      return each_item<Options>(node, [&](const Node& item) { return options(item, spec.members); });
    default:
      return read_scalar(spec, text(node));
  }
}

std::any Reader::object(const OptionSpec& spec, const Node& node) {
  if (node.is_map() || node.is_list() || node.blank) {
    return options(node, spec.members);
  }
  try {
    const bool wanted = std::any_cast<bool>(read_scalar({spec.name, OptionType::kBoolean, ""}, text(node)));
    return wanted ? options({.place = node.place, .blank = true}, spec.members) : std::any();
  } catch (const Fault&) {
    throw Fault("expected lines of `key: value`, or true or false",
                fmt::format("the keys here are: {}", fmt::join(names_of(spec.members), ", ")));
  }
}

template <typename Item, typename Read>
std::vector<Item> Reader::each_item(const Node& node, Read read) {
  std::vector<Item> items;
  for (const Node& item : node.is_list() ? std::span(node.items) : std::span(&node, 1)) {
    attempt(item, [&] { items.push_back(read(item)); });
  }
  return items;
}

Template Reader::compile_template(const Node& node) { return {scalar(node), names_, node.unquoted}; }

FormatPtr Reader::format(const Node& node) {
  Node map = node;
  if (!node.is_map()) {
    map = {.kind = Node::Kind::kMap,
           .place = node.place,
           .items = {{.place = node.place, .blank = true}},
           .keys = {{.place = node.place, .text = ascii_lower(text(node))}}};
  }
  const std::vector<std::string> names = component_names(registry_.formats);
  for (const Node& key : map.keys) {
    if (!has(names, key.text)) {
      report(key.place, fmt::format("unknown format `{}`", key.text), suggest(key.text, names));
    }
  }
  FormatPtr made;
  component(map, "format", registry_.formats, {}, [&](const FormatComponent& component, const Options& own) {
    made = formats_.emplace_back(component.make(own));
  });
  return made;
}

std::string Reader::variable(const std::string& text) {
  const std::string name = text.starts_with("var.") ? text.substr(4) : "";
  if (name.empty() || !std::ranges::all_of(name, is_word)) {
    throw Fault("a variable's name is made of letters, digits and `_`", "such as var.side");
  }
  variables_set_.insert(name);
  return name;
}

std::string Reader::text(const Node& node) {
  const Template compiled = compile_template(node);
  if (compiled.constant() == nullptr) {
    throw Fault("this is read once, when loading, so it cannot depend on a message",
                "only env., param. and secret() can stand in `${}` here");
  }
  return *compiled.constant();
}

Expression Reader::any_expression(const Node& node) {
  if (scalar(node).find("${") == std::string::npos) {
    return compile_expression(node.text, names_);
  }
  return Expression([compiled = compile_template(node)](const Context& context) { return compiled.value(context); });
}

Expression Reader::expression(const Node& node, OptionType type) {
  Expression compiled =
      type == OptionType::kExpression ? any_expression(node) : compile_expression(scalar(node), names_);
  if (compiled.shape() == Expression::Shape::kList) {
    throw Fault("a list stands where one value is needed", "use join(), any() or `in`");
  }
  return compiled;
}

PathPtr Reader::path(const Node& node) {
  return compile_path(scalar(node).find("${") == std::string::npos ? node.text : text(node), names_);
}

NamedTemplates Reader::templates(const Node& map) {
  require_map(map);
  NamedTemplates all;
  for (std::size_t i = 0; i < map.keys.size(); ++i) {
    attempt(map.items[i], [&] { all.emplace_back(map.keys[i].text, compile_template(map.items[i])); });
  }
  return all;
}

std::vector<Assignment> Reader::assignments(const Node& map) {
  require_map(map);
  std::vector<Assignment> all;
  for (std::size_t i = 0; i < map.keys.size(); ++i) {
    const Node& key = map.keys[i];
    PathPtr target;
    std::string name;
    attempt(key, [&] {
      if (key.text.starts_with("var.")) {
        name = variable(key.text);
      } else {
        target = path(key);
        target->check(Path::Use::kWrite);
      }
    });
    const Node& value = map.items[i];
    attempt(value, [&] {
      const bool nests = target && target->takes_structure();
      const Assignment& added = all.emplace_back(target, name, nests ? content(value) : compile_template(value));
      if (target) {
        target->check(added.value.outline());
      }
    });
  }
  return all;
}

void Reader::check_variables() {
  for (const auto& [name, place] : variables_read_) {
    if (!variables_set_.contains(name)) {
      workspace_.diagnostics().add(
          {place, fmt::format("no step sets var.{}, so it is always empty", name),
           variables_set_.empty() ? "" : suggest(name, {variables_set_.begin(), variables_set_.end()}),
           Diagnostic::Severity::kWarning});
    }
  }
}

}  // namespace levity::config
