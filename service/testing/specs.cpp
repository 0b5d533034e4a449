#include "service/testing/specs.hpp"

namespace levity::cli {

using enum OptionType;

const std::vector<OptionSpec>& suite_options() {
  static const std::vector<OptionSpec> specs{
      {"description", kOwn, "For people."},
      {"env", kOwn, "Values for `env.`, by name. They come before those of the process and of `--env`."},
      {"secrets", kOwn, "Values for `secret()`, by name. Real secrets are never read."},
      {"time_zone", kZone, "In place of the machine's, where the configuration names none.", "UTC"},
      {.name = "tests", .type = kOwn, .help = "A list of tests. Each starts afresh.", .required = true},
  };
  return specs;
}

const std::vector<OptionSpec>& case_options() {
  static const std::vector<OptionSpec> specs{
      {.name = "name", .type = kText, .help = "What it shows. It is unique in its file.", .required = true},
      {"now", kText, "When the first input is received. Without an offset, it is in the channel's zone.",
       "2025-01-01T12:00:00Z"},
      {"id", kCount, "`meta.id` of the first message. The others follow on, and generated ids derive from it.", "1"},
      {.name = "input", .type = kOwn, .help = "One input, or a list. Text alone stands for `text`.", .required = true},
      {"mock", kOwn, "One mock, or a list. Of those for a step, the first whose `when` holds is used."},
      {"response", kOwn, "What destinations respond, for `reply` and `response`. Text alone stands for `text`."},
      {.name = "expect",
       .type = kOwn,
       .help =
           "By destination, or under `channel`, `reply` or `DESTINATION/response`: one expectation, or a list in the "
           "order of the messages. A status alone stands for `status`.",
       .required = true},
  };
  return specs;
}

const std::vector<OptionSpec>& content_options() {
  static const std::vector<OptionSpec> specs{
      {"text", kOwn, "The content, as it stands: `${` means nothing here."},
      {"file", kFile, "In place of `text`: a file, relative to the configuration's folder."},
      {"charset", kCharset, "What `text` is turned into. By default the channel's, or else UTF-8."},
  };
  return specs;
}

const std::vector<OptionSpec>& input_options() {
  static const std::vector<OptionSpec> specs = concatenate({
      content_options(),
      {{"meta", kOwn, "Values for `meta.`, by name, such as `peer` or `query.mrn`."},
       {"after", kDuration, "The clock moves on by this much before it is received."}},
  });
  return specs;
}

const std::vector<OptionSpec>& response_options() {
  static const std::vector<OptionSpec> specs = concatenate({
      content_options(),
      {{"format", kFormat, "The format that it declares. By default the channel's."},
       {"code", kText, "For `meta.code`, such as `AA` or `201`."},
       {"meta", kOwn, "Values for `meta.`, by name, such as `header.location`."}},
  });
  return specs;
}

const std::vector<OptionSpec>& mock_options() {
  static const std::vector<OptionSpec> specs{
      {.name = "step", .type = kText, .help = "The `name:` of the step that is not run.", .required = true},
      {"when", kCondition, "For which messages. By default, all."},
      {"set", kAssignments, "Fields and variables to write, as the step `set` does."},
      {"fail", kText, "Fail the message, with this cause."},
      {"drop", kBoolean, "Filter the message.", "false"},
  };
  return specs;
}

const std::vector<OptionSpec>& expectation_options() {
  static const std::vector<OptionSpec> specs{
      {.name = "status",
       .type = kChoice,
       .help = "What becomes of the message.",
       .fallback = "delivered",
       .choices = status_names()},
      {"count", kCount, "For how many messages in a row this holds.", "1"},
      {"cause", kText, "A piece of the reason why it failed, or of the name or place of the step that filtered it."},
      {"fields", kOwn, "Expressions, each with the value that it must give."},
      {"output", kOwn, "The whole message, or all `count` of them. Text alone stands for `text`."},
      {"ignore", kPaths, "What is left out in comparing `output`."},
  };
  return specs;
}

const std::vector<std::string>& status_names() {
  static const std::vector<std::string> names{"delivered", "filtered", "failed"};
  return names;
}

}  // namespace levity::cli
