#include "channels/config/specs.hpp"

namespace levity::config {
namespace {

using enum OptionType;

OptionSpec start_option(std::string help) {
  return {.name = "start",
          .type = kChoice,
          .help = std::move(help),
          .fallback = "running",
          .choices = {"running", "paused"}};
}

OptionSpec reply_option() {
  return {
      .name = "reply",
      .type = kObject,
      .help = "Treat each message as a request, and answer it. See [Requests](../requests.md).",
      .members = {
          {"from", kText, "The destination whose response is the answer. By default it is made of the request."},
          {"format", kFormat, "The format of that response, in place of the one that it declares."},
          {"steps", kSteps, "Make the answer."},
          {"status", kTemplate, "For HTTP: the answer's status."},
          {"headers", kTemplates, "For HTTP: more headers."},
          {"timeout", kDuration, "After this the sender gets a negative answer, and the request is not sent.", "10s"},
          {"concurrency", kCount, "How many requests the destination gets at a time, from 1 to 256.", "1"}}};
}

OptionSpec response_option() {
  return {
      .name = "response",
      .type = kObject,
      .help = "Pass its responses to another channel. See [Requests](../requests.md#responses-as-messages).",
      .members = {{.name = "channel", .type = kText, .help = "A channel whose source is `channel`.", .required = true},
                  {"format", kFormat, "The format of a response, in place of the one that it declares."},
                  {"steps", kSteps, "Run on each response first."}}};
}

}  // namespace

const std::vector<OptionSpec>& engine_options() {
  static const std::vector<OptionSpec> specs{
      {"data", kText, "The data folder. `--data` overrides it.", "data"},
      {"time_zone", kZone, "For `now()`, and for times that name no offset. By default the machine's."},
      {"disk_reserve", kSize,
       "Messages are refused when less than this is free. By default 256MiB, or a twentieth of a smaller disk."},
      {"stop_timeout", kDuration, "How long stopping waits for the replies to messages in hand.", "10s"},
  };
  return specs;
}

const std::vector<OptionSpec>& channel_options() {
  static const std::vector<OptionSpec> specs{
      {"name", kText, "Names its queues. By default, the file's name."},
      {"description", kOwn, "For people."},
      {"enabled", kBoolean, "If false, it neither listens nor delivers. What is queued stays.", "true"},
      start_option("If paused, messages are stored and acknowledged, and wait."),
      {.name = "source", .type = kOwn, .help = "Where messages come from.", .required = true},
      {"format", kFormat, "The format of what comes in. By default, the one that suits the source."},
      {"charset", kCharset, "The character set of every message, whatever it declares."},
      {"default_charset", kCharset, "The character set of a message that declares none. By default UTF-8."},
      {"time_zone", kZone, "In place of the one in `levity.yaml`."},
      {"steps", kSteps, "Run on each message, before any destination."},
      {"destinations", kOwn, "Where messages go, by name. Each gets its own copy."},
      reply_option(),
  };
  return specs;
}

const std::vector<OptionSpec>& destination_options() {
  static const std::vector<OptionSpec> specs{
      {"description", kOwn, "For people."},
      {"enabled", kBoolean, "If false, it gets no new messages. What is queued for it stays.", "true"},
      start_option("If paused, messages are queued and not sent."),
      {"steps", kSteps, "Run on this destination's copy."},
      response_option(),
      {"order_by", kExpression, "Send in parallel lanes, keeping the order among messages with the same value."},
      {"lanes", kCount, "How many lanes `order_by` uses, from 1 to 256.", "4"},
      {"tries", kCount, "How often a refused message is sent before it is set aside.", "3"},
      {"retry_delay", kDuration, "The wait after the first refusal. It doubles, up to 5s or its own value.", "1s"},
      {"sick_after", kCount, "After this many are set aside in a row, the lane holds instead. 0 means never.", "5"},
      {.name = "on_reply",
       .type = kObjects,
       .help = "Rules from reply to action. The first that fits decides.",
       .members = {{"code", kTexts, "One or more of the destination's codes. By default, any refusal."},
                   {"text", kPattern, "A pattern that must be found in the reply's text."},
                   {.name = "action",
                    .type = kChoice,
                    .help = "Try again up to `tries`; set aside at once; hold the lane and try for ever; or count it "
                            "as delivered.",
                    .required = true,
                    .choices = {"retry", "set_aside", "hold", "accept"}}}},
  };
  return specs;
}

const std::vector<OptionSpec>& shared_file_options() {
  static const std::vector<OptionSpec> specs{{"description", kOwn, "What the steps are for."},
                                             {"parameters", kOwn, "Their names, each with its default or with none."},
                                             {.name = "steps", .type = kSteps, .help = "The steps.", .required = true}};
  return specs;
}

}  // namespace levity::config
