#include "service/command.hpp"

namespace levity::cli {

std::vector<Command> all_commands() {
  return {run_command(),     check_command(), try_command(),    test_command(),  get_command(),    fields_command(),
          convert_command(), send_command(),  listen_command(), queue_command(), schema_command(), reference_command()};
}

}  // namespace levity::cli
