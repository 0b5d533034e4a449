#include "adapters/file/batch_settings.hpp"

#include <fmt/format.h>

#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"

namespace levity::file {
namespace {

Schedule schedule_from(const Options& options) {
  Schedule schedule{options.find<std::size_t>("count"), {}, options.find<Duration>("age")};
  for (const std::string& text : options.find<std::vector<std::string>>("at").value_or(std::vector<std::string>())) {
    const auto time = time_of_day_from(text);
    if (!time) {
      throw OptionFault("batch", fmt::format("`at` has {}, which is not a time of day", quote(text)),
                        "write 00:00 to 23:59");
    }
    schedule.times_of_day.push_back(*time);
  }
  if (schedule.count == 0) {
    throw OptionFault("batch", "`count` must be at least 1");
  }
  if (!schedule.count && !schedule.age && schedule.times_of_day.empty()) {
    throw OptionFault("batch", "the batch would never close", "give it `count`, `at` or `age`");
  }
  return schedule;
}

NamedTemplates totals_from(const Options& options) {
  NamedTemplates totals;
  for (const Assignment& total : options.find<std::vector<Assignment>>("totals").value_or(std::vector<Assignment>())) {
    if (total.path) {
      throw OptionFault("batch", "each of `totals` goes into a variable", "such as `var.amount: ${FT1-11.1}`");
    }
    if (const std::string* text = total.value.constant(); text != nullptr && !Decimal::parse(*text)) {
      throw OptionFault("batch", fmt::format("the total var.{} is text, and not a number", total.variable),
                        "to read the message, put the expression in `${}`");
    }
    totals.emplace_back(total.variable, total.value);
  }
  return totals;
}

/// With what `env.` stood for.
std::string describe(const std::optional<Template>& text) {
  return text ? json_string(text->source()) + json_string(text_of(text->outline())) : "none";
}

std::uint64_t version_of(const BatchSettings& batch, const Settings& settings) {
  const Schedule& schedule = batch.schedule;
  const Wrapping& wrapping = batch.wrapping;
  std::string text =
      fmt::format("{} {} {} {} {} {} {} {} {}", describe(settings.path), to_hex(settings.separator.value_or("")),
                  schedule.count.value_or(0), schedule.age.value_or(Duration()).count(), describe(wrapping.header),
                  describe(wrapping.trailer), describe(wrapping.root), wrapping.array, wrapping.charset.name());
  for (const std::chrono::minutes time : schedule.times_of_day) {
    text += fmt::format(" {}", time.count());
  }
  for (const auto& [name, value] : batch.totals) {
    text += name + describe(value);
  }
  return checksum(text);
}

}  // namespace

OptionSpec batch_option() {
  using enum OptionType;
  return {
      .name = "batch",
      .type = kObjects,
      .help = "Gather messages into a [batch file](../files.md#batch-files), which appears when it closes.",
      .members = {
          {"count", kCount, "Close at this many messages."},
          {"at", kTexts, "Close at these times of day in the channel's zone, such as `18:30`."},
          {"age", kDuration, "Close this long after its first message."},
          {"header", kTemplate, "Before the messages. For HL7 it is by default FHS and BHS."},
          {"trailer", kTemplate, "After the messages. For HL7 it is by default BTS and FTS, with their counts."},
          {"totals", kAssignments, "Variables for the templates, each with what one message adds to it."},
          {"array", kBoolean, "For JSON: write an array in place of JSON Lines.", "false"},
          {"root", kTemplate, "For XML: the root's name, and any attributes. By default `batch`."},
          {"charset", kCharset, "Of the header and trailer in CSV, fixed-width and plain text. By default UTF-8."},
          {"count_as", kVariable, "Gives the templates the number of messages.", "var.batch_count"},
          {"number_as", kVariable, "Which of this destination's batches it is, from 1.", "var.batch_number"},
          {"id_as", kVariable, "A unique id of 16 digits and capitals.", "var.batch_id"},
          {"opened_as", kVariable, "When it got its first message. `now()` is when it closes.", "var.batch_opened"}}};
}

BatchSettings batch_settings_from(const Options& options, const Settings& settings) {
  BatchSettings batch{schedule_from(options),
                      {options.find<Template>("header"), options.find<Template>("trailer"), options.get<bool>("array"),
                       options.find<Template>("root"), options.find<Charset>("charset").value_or(Charset())},
                      totals_from(options),
                      {options.get<std::string>("count_as"), options.get<std::string>("number_as"),
                       options.get<std::string>("id_as"), options.get<std::string>("opened_as")}};
  if (batch.wrapping.array && (settings.separator || batch.wrapping.root)) {
    throw OptionFault("batch", "a JSON array takes neither `separator` nor `root`");
  }
  batch.version = version_of(batch, settings);
  return batch;
}

}  // namespace levity::file
