// The part of Reader that compiles lists of steps, and the shared steps that `use` brings in.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "channels/config/reader.hpp"
#include "channels/config/specs.hpp"
#include "engine/support/restore.hpp"
#include "engine/support/text.hpp"

namespace levity::config {
namespace {

constexpr std::size_t kMostSteps = 2000;

}  // namespace

const std::vector<OptionSpec>& common_step_options() {
  static const std::vector<OptionSpec> specs{
      {"when", OptionType::kCondition, "The step is skipped unless this holds."},
      {"name", OptionType::kText, "Shown in traces and errors. A test mocks the step by it."}};
  return specs;
}

Steps Reader::steps(const Node& list, bool inner) {
  if (!list.is_list() && !list.blank) {
    throw Fault("expected a list of steps", "start each with `-`");
  }
  const Restore scope(inside_each_, inside_each_ || inner);
  Steps steps;
  for (const Node& item : list.items) {
    if (++steps_read_ > kMostSteps) {
      throw Fault("a channel can have 2000 steps, with its shared steps written out");
    }
    const Options common = options(item, common_step_options(), component_names(registry_.steps));
    component(item, "step", registry_.steps, common_step_options(), [&](const StepComponent& step, const Options& own) {
      if (inside_each_ && step.whole_message && step.whole_message(own)) {
        throw Fault(fmt::format("`{}` acts on a whole message, so it cannot stand inside `each`", step.spec.name),
                    step.spec.name == "filter" ? "to remove segments, use `delete` with `when:`" : "");
      }
      const std::string name = common.find<std::string>("name").value_or("");
      std::string label = fmt::format("{}:{}: {}", item.place.file->short_path, item.place.line(), step.spec.name);
      if (!name.empty()) {
        label += ' ' + quote(name);
        named_steps_[name].inside_each |= inside_each_;
      }
      steps.add({step.make(own), common.find<Expression>("when"), std::move(label), name});
    });
  }
  return steps;
}

std::map<std::string, Expression> Reader::bind_parameters(const Node& declared, const Node& arguments,
                                                          std::vector<Assignment>& assignments) {
  std::map<std::string, const Node*> values;
  for (std::size_t i = 0; i < declared.items.size(); ++i) {
    const bool has_default = declared.is_map() && !declared.items[i].blank;
    values[(declared.is_map() ? declared.keys : declared.items)[i].text] = has_default ? &declared.items[i] : nullptr;
  }
  if (!arguments.is_map() && !arguments.blank) {
    report(arguments.place, "expected lines of `parameter: value`");
  }
  for (const Node& key : arguments.keys) {
    if (values.contains(key.text)) {
      values[key.text] = arguments.find(key.text);
    } else {
      report(key.place, fmt::format("unknown parameter `{}`", key.text), suggest(key.text, keys_of(values)));
    }
  }
  std::map<std::string, Expression> parameters;
  for (const auto& [name, node] : values) {
    if (node == nullptr) {
      throw Fault(fmt::format("the parameter `{}` has no value", name), "give it under `with:`");
    }
    attempt(*node, [&] {
      Template value = compile_template(*node);
      if (const std::string* constant = value.constant()) {
        parameters.emplace(name, Expression::of(*constant, true));
        return;
      }
      const std::string variable = fmt::format("_{}_{}", steps_read_, name);
      variables_set_.insert(variable);
      parameters.emplace(name, compile_expression("var." + variable, names_));
      assignments.push_back({nullptr, variable, std::move(value)});
    });
  }
  return parameters;
}

SharedSteps Reader::shared_steps(const Node& name_node, const Node* arguments) {
  const std::string name = text(name_node);
  const auto files = workspace_.yaml_files("steps");
  if (!files.contains(name)) {
    throw Fault(fmt::format("there is no steps/{}.yaml", name), suggest(name, keys_of(files)));
  }
  std::vector<std::string> chain = shared_in_use_;
  chain.push_back(name);
  if (std::ranges::count(chain, name) > 1) {
    throw Fault(fmt::format("shared steps use themselves: {}", fmt::join(chain, " -> ")));
  }
  SharedSteps shared;
  const Node none{.blank = true};
  const std::optional<Node> file = workspace_.read_yaml(files.at(name));
  if (!file) {
    return shared;
  }
  const Node* declared = file->find("parameters");
  const Restore parameters(names_.parameters,
                           bind_parameters(declared == nullptr ? none : *declared,
                                           arguments == nullptr ? none : *arguments, shared.arguments));
  const Restore in_use(shared_in_use_, chain);
  shared.steps = file->is_list()
                     ? steps(*file, false)
                     : options(*file, shared_file_options(), free_keys(*file)).find<Steps>("steps").value_or(Steps());
  return shared;
}

}  // namespace levity::config
