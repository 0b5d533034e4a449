#include <fmt/format.h>

#include <cstdlib>

#include "channels/runtime/engine.hpp"
#include "service/loading.hpp"
#include "service/signals.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

int run(const Arguments& arguments, const Registry& registry) {
  if (arguments.has("--admin") && arguments.one("--admin") != "off") {
    throw UsageError("this version has no admin listener, so --admin can only be `off`");
  }
  prepare_to_serve();
  Configuration configuration = load_configuration(arguments.one("CONFIG"), arguments, registry);
  if (arguments.has("--data")) {
    configuration.data = arguments.one("--data");
  }
  const Log log = make_log();
  const std::string ready = fmt::format("ready, with data in {}", configuration.data.string());
  Engine engine(std::move(configuration), system_time, log);
  log.info(ready);
  await_stop_signal();
  log.info("stopping");
  if (!engine.stop()) {
    log.error("a step or a disk is stuck; ending without it");
    std::_Exit(kFailure);
  }
  return kSuccess;
}

}  // namespace

Command run_command() {
  return {"run",
          "Run the channels until SIGTERM or SIGINT.",
          {{"CONFIG", "A configuration's folder, or one channel's file."},
           {"--data DIR", "The data folder, in place of the one in levity.yaml."},
           {"--admin off", "Open no admin port. This version never does."},
           environment_parameter()},
          run};
}

}  // namespace levity::cli
