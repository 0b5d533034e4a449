#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "engine/support/text.hpp"
#include "service/command.hpp"
#include "service/components.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

struct Invocation {
  const Command* command = nullptr;
  std::map<const Command*, Arguments> arguments;
};

void add_parameter(CLI::App& app, const Parameter& parameter, Arguments& arguments) {
  const std::string& usage = parameter.usage;
  const std::string name = usage.substr(0, usage.find_first_of(" ."));
  std::vector<std::string>& slot = arguments.slot(name);
  const auto store = [&slot](const std::string& value) { slot = {value}; };
  if (usage.ends_with("...") && usage.starts_with('-')) {
    app.add_option_function<std::string>(
           name, [&slot](const std::string& value) { slot.push_back(value); }, parameter.help)
        ->trigger_on_parse()
        ->type_name(usage.substr(name.size() + 1));
  } else if (usage.ends_with("...")) {
    app.add_option(name, slot, parameter.help)->required()->type_name("");
  } else if (!usage.starts_with('-')) {
    app.add_option_function<std::string>(name, store, parameter.help)->required()->type_name("");
  } else if (usage == name) {
    app.add_flag_callback(name, [&slot] { slot = {"true"}; }, parameter.help);
  } else {
    app.add_option_function<std::string>(name, store, parameter.help)->type_name(usage.substr(name.size() + 1));
  }
}

void add_commands(CLI::App& parent, const std::vector<Command>& commands, Invocation& invocation) {
  parent.require_subcommand(1);
  for (const Command& command : commands) {
    CLI::App& app = *parent.add_subcommand(command.name, command.help);
    for (const Parameter& parameter : command.parameters) {
      add_parameter(app, parameter, invocation.arguments[&command]);
    }
    if (command.run) {
      app.callback([&] { invocation.command = &command; });
    } else {
      add_commands(app, command.subcommands, invocation);
    }
  }
}

void require_known(const std::string& name, const std::vector<Command>& commands, const CLI::App& app) {
  std::vector<std::string> known;
  std::ranges::transform(commands, std::back_inserter(known), &Command::name);
  if (std::ranges::find(known, name) == known.end()) {
    throw UsageError(name.empty() ? "name a command\n\n" + app.help()
                                  : "unknown command " + quote(name) + "; " + suggest(name, known));
  }
}

int run(int argc, char** argv) {
  const std::vector<Command> commands = all_commands();
  CLI::App app("Levity, a healthcare integration engine", "levity");
  app.set_version_flag("--version", "levity " LEVITY_VERSION);
  Invocation invocation;
  add_commands(app, commands, invocation);
  if (const std::string name = argc > 1 ? argv[1] : ""; !name.starts_with('-')) {
    require_known(name, commands, app);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kWrongUsage;
  }
  const int status = invocation.command->run(invocation.arguments[invocation.command], all_components());
  flush_results();
  return status;
}

}  // namespace
}  // namespace levity::cli

int main(int argc, char** argv) {
  using namespace levity::cli;
  try {
    return run(argc, argv);
  } catch (const UsageError& error) {
    tell("levity: ", error.what());
    return kWrongUsage;
  } catch (const levity::Fault& fault) {
    tell("levity: ", fault.describe());
  } catch (const std::exception& error) {
    tell("levity: ", error.what());
  }
  return kFailure;
}
