#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "channels/trial.hpp"
#include "engine/expression/members.hpp"
#include "engine/support/text.hpp"
#include "service/inputs.hpp"
#include "service/loading.hpp"
#include "service/terminal.hpp"
#include "service/tracer.hpp"

namespace levity::cli {
namespace {

TextPairs given_meta(const Arguments& arguments) {
  TextPairs meta = named_values(arguments.all("--meta"));
  for (auto& [name, value] : meta) {
    name = meta_key(name);
    if (name == "id" || name == "received") {
      throw UsageError("meta.id and meta.received cannot be set");
    }
  }
  return meta;
}

/// Shows what a channel makes of each message.
class Demonstration {
 public:
  Demonstration(const ChannelDefinition& channel, const Arguments& arguments)
      : channel_(channel),
        trial_(channel),
        only_(arguments.one("--destination")),
        traces_(arguments.has("--trace")),
        meta_(given_meta(arguments)) {}

  void run(Input input) {
    input.received.meta.insert(input.received.meta.begin(), meta_.begin(), meta_.end());
    parse_input(input, channel_.charsets);
    Tracer tracer(input.place(), traces_);
    tracer.begin("channel " + channel_.name);
    const std::vector<Ending> endings = trial_.run_channel(input.received, tracer);
    const bool delivered = endings.front().kind == Ending::Kind::kDelivered;
    const bool answers = delivered && only_.empty() && channel_.reply && channel_.reply->from.empty();
    if (answers) {
      tracer.begin("reply");
      show(input, "reply", trial_.run_reply(input.received, endings, {}, tracer).endings);
    }
    if (!delivered || (channel_.destinations.empty() && !answers)) {
      show(input, "", endings);
      return;
    }
    for (const DestinationDefinition& destination : channel_.destinations) {
      if (only_.empty() ? destination.enabled : destination.name == only_) {
        tracer.begin("destination " + destination.name);
        show(input, destination.name, trial_.run_destination(destination, input.received, endings, tracer));
      }
    }
  }

  bool failed() const { return failed_; }

 private:
  /// `destination` is empty for the channel's own steps.
  void show(const Input& input, const std::string& destination, const std::vector<Ending>& endings) {
    const std::string title =
        fmt::format("# {} -> {}", input.place(), destination.empty() ? channel_.name : destination);
    for (const Ending& ending : endings) {
      if (ending.kind == Ending::Kind::kFailed) {
        tell(input.place() + ": error: " + (destination.empty() ? "" : destination + ": "), ending.cause);
        failed_ = true;
      } else if (ending.kind == Ending::Kind::kFiltered && only_.empty()) {
        print(fmt::format("{}: filtered by {}\n\n", title, ending.cause));
      } else if (ending.kind == Ending::Kind::kFiltered) {
        tell(input.place() + ": filtered by ", ending.cause);
      } else if (const Bytes bytes = ending.message.document->bytes(); only_.empty()) {
        print(fmt::format("{}\n{}\n", title, as_lines(*bytes)));
      } else {
        print(::isatty(STDOUT_FILENO) != 0 ? as_lines(*bytes) : *bytes);
      }
    }
  }

  const ChannelDefinition& channel_;
  Trial trial_;
  std::string only_;
  bool traces_;
  TextPairs meta_;
  bool failed_ = false;
};

int try_channel(const Arguments& arguments, const Registry& registry) {
  const Configuration configuration = load_configuration(arguments.one("CHANNEL"), arguments, registry);
  if (configuration.channels.size() != 1) {
    throw UsageError("this configuration has several channels; name one channel's file");
  }
  const ChannelDefinition& channel = configuration.channels.front();
  std::vector<std::string> names;
  std::ranges::transform(channel.destinations, std::back_inserter(names), &DestinationDefinition::name);
  if (const std::string wanted = arguments.one("--destination");
      !wanted.empty() && std::ranges::count(names, wanted) == 0) {
    throw UsageError(fmt::format("there is no destination `{}`; {}", wanted, suggest(wanted, names)));
  }
  Demonstration demonstration(channel, arguments);
  const int status = for_each_input(
      arguments, [&](const std::string&) { return channel.format; }, channel.charsets,
      [&](const Input& input) { demonstration.run(input); });
  return demonstration.failed() ? kFailure : status;
}

}  // namespace

Command try_command() {
  return {"try",
          "Run a channel's steps on messages from files, and send nothing.",
          {{"CHANNEL", "A channel's file."},
           files_parameter(),
           {"--destination NAME",
            "Print only the bytes that this destination would get. A terminal gets a segment a line."},
           {"--meta NAME=VALUE...", "What the source would have put in `meta`, such as `query.mrn=42`."},
           {"--trace", "Show what each step changed, on standard error."},
           environment_parameter()},
          try_channel};
}

}  // namespace levity::cli
