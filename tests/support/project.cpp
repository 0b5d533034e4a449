#include "tests/support/project.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "channels/config/loader.hpp"
#include "channels/pipeline.hpp"
#include "service/components.hpp"

namespace levity::test {
namespace {

constexpr const char* kZone = "America/New_York";

const Registry& registry() {
  static const Registry all = all_components();
  return all;
}

Received received(std::string_view message) {
  using namespace std::chrono;
  return {1, sys_days(2027y / January / 2) + 12h, {{"peer", "127.0.0.1:5000"}}, share(std::string(message))};
}

class EmptyMemory final : public Memory {
 public:
  std::optional<std::string> recall(const std::string& /*key*/) override { return std::nullopt; }
  void remember(std::string /*key*/, std::string /*value*/, Time /*until*/) override {}
};

Configuration load_project(const Project& project, config::Diagnostics& diagnostics) {
  const auto variable = [&](const std::string& name) {
    return project.variables.contains(name) ? std::optional(project.variables.at(name)) : std::nullopt;
  };
  return config::load({project.path(), project.environment, variable}, registry(), diagnostics);
}

}  // namespace

void Project::channel(std::string_view rest) const {
  write("channels/test.yaml", "source: {mllp: {listen: '127.0.0.1:0'}}\n" + std::string(rest));
}

Configuration Project::load() const {
  config::Diagnostics diagnostics;
  Configuration configuration = load_project(*this, diagnostics);
  if (diagnostics.errors() > 0) {
    throw Fault(check());
  }
  return configuration;
}

std::string Project::check() const {
  config::Diagnostics diagnostics;
  load_project(*this, diagnostics);
  std::string text;
  for (const config::Diagnostic& diagnostic : diagnostics.sorted()) {
    text += diagnostic.render();
  }
  return boost::replace_all_copy(text, path().string() + '/', "");
}

std::vector<std::string> Project::run(std::string_view message) const {
  const Configuration configuration = load();
  const Received origin = received(message);
  EmptyMemory memory;
  std::vector<std::string> outputs;
  for (const Message& output : Pipeline(configuration.channels.front(), origin, 0).run_channel(memory).messages) {
    outputs.push_back(*output.document->bytes());
  }
  return outputs;
}

std::vector<std::string> run_steps(std::string_view steps, std::string_view message) {
  const Project project;
  project.channel(std::string("time_zone: ") + kZone + "\nsteps:\n" + std::string(steps));
  return project.run(message);
}

std::string evaluate(std::string_view expression, std::string_view message) {
  config::Diagnostics diagnostics;
  config::Workspace workspace(".", [](const std::string&) { return std::nullopt; }, diagnostics);
  const Expression compiled = compile_expression(expression, workspace.names(registry()));
  const Received origin = received(message);
  const Zone zone = Zone::named(kZone);
  Run run{origin, zone};
  Message parsed{registry().formats.front().plain->parse(origin.content, {})};
  const Value value = compiled({parsed, run});
  return value.is<Value::List>() || value.is<Value::Null>() ? value.json() : value.text();
}

std::string fault_of(FunctionRef<void()> work) {
  try {
    work();
    return "no fault";
  } catch (const Fault& fault) {
    return fault.describe();
  }
}

}  // namespace levity::test
