#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "channels/pipeline.hpp"
#include "engine/support/text.hpp"
#include "service/inputs.hpp"
#include "service/loading.hpp"
#include "service/terminal.hpp"
#include "service/tracer.hpp"

namespace levity::cli {
namespace {

using Remembered = std::map<std::string, std::string>;

/// Lets `dedupe` work across the messages of one invocation.
class TrialMemory final : public Memory {
 public:
  explicit TrialMemory(Remembered& entries) : entries_(entries) {}

  std::optional<std::string> recall(const std::string& key) override {
    return entries_.contains(key) ? std::optional(entries_.at(key)) : std::nullopt;
  }
  void remember(std::string key, std::string value, Time /*until*/) override {
    added_[std::move(key)] = std::move(value);
  }
  void keep() { entries_.merge(added_); }

 private:
  Remembered& entries_;
  Remembered added_;
};

class Trial {
 public:
  Trial(const ChannelDefinition& channel, const Arguments& arguments)
      : channel_(channel), only_(arguments.one("--destination")), traces_(arguments.has("--trace")) {}

  void run(const Input& input) {
    parse_input(input, channel_.charsets);
    Tracer tracer(input.place(), traces_);
    const Pipeline pipeline(channel_, input.received, 0, &tracer);
    tracer.begin("channel " + channel_.name);
    TrialMemory memory(remembered_[""]);
    const Pipeline::Result result = pipeline.run_channel(memory);
    memory.keep();
    if (result.messages.empty() || channel_.destinations.empty()) {
      show(input, channel_.name, result);
      return;
    }
    for (const DestinationDefinition& destination : channel_.destinations) {
      if (only_.empty() ? destination.enabled : destination.name == only_) {
        tracer.begin("destination " + destination.name);
        run_destination(input, pipeline, destination, result.messages);
      }
    }
  }

  bool failed() const { return failed_; }

 private:
  void run_destination(const Input& input, const Pipeline& pipeline, const DestinationDefinition& destination,
                       const std::vector<Message>& inputs) {
    TrialMemory memory(remembered_[destination.name]);
    for (std::uint32_t index = 0; index < inputs.size(); ++index) {
      try {
        show(input, destination.name, pipeline.run_destination(destination, inputs[index].copy(), index, memory));
        memory.keep();
      } catch (const Fault& fault) {
        tell(fmt::format("{}: error: {}: ", input.place(), destination.name), fault.describe());
        failed_ = true;
      }
    }
  }

  void show(const Input& input, const std::string& name, const Pipeline::Result& result) const {
    if (result.messages.empty() && only_.empty()) {
      print(fmt::format("# {} -> {}: filtered by {}\n\n", input.place(), name, result.dropped_by));
    } else if (result.messages.empty()) {
      tell(input.place() + ": filtered by ", result.dropped_by);
    }
    for (const Message& message : result.messages) {
      const Bytes bytes = message.document->bytes();
      if (only_.empty()) {
        print(fmt::format("# {} -> {}\n{}\n", input.place(), name, as_lines(*bytes)));
      } else {
        print(::isatty(STDOUT_FILENO) != 0 ? as_lines(*bytes) : *bytes);
      }
    }
  }

  const ChannelDefinition& channel_;
  std::string only_;
  bool traces_;
  std::map<std::string, Remembered> remembered_;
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
  Trial trial(channel, arguments);
  const int status = for_each_input(
      arguments, [&](const std::string&) { return channel.format; }, channel.charsets,
      [&](const Input& input) { trial.run(input); });
  return trial.failed() ? kFailure : status;
}

}  // namespace

Command try_command() {
  return {"try",
          "Run a channel's steps on messages from files, and send nothing.",
          {{"CHANNEL", "A channel's file."},
           files_parameter(),
           {"--destination NAME",
            "Print only the bytes that this destination would get. A terminal gets a segment a line."},
           {"--trace", "Show what each step changed, on standard error."},
           environment_parameter()},
          try_channel};
}

}  // namespace levity::cli
