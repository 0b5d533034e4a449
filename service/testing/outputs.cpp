#include "service/testing/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "engine/record_reader.hpp"
#include "engine/support/pattern.hpp"
#include "engine/support/text.hpp"
#include "service/changes.hpp"

namespace levity::cli {
namespace {

constexpr std::size_t kMostFieldsShown = 12;
constexpr const char* kNothing = "nothing";

TextPairs leaves_of(std::unique_ptr<Document> document) {
  Message message{std::move(document)};
  return Snapshot::of(message).leaves;
}

/// With its name, if it has one.
std::string title_of(const std::string& path, const Snapshot& one, const Snapshot& other) {
  const auto& names = one.names.contains(path) ? one.names : other.names;
  return names.contains(path) ? path + "  # " + names.at(path) : path;
}

Lines field_differences(const Snapshot& wanted_message, const Snapshot& found_message) {
  const TextPairs& expected = wanted_message.leaves;
  const TextPairs& actual = found_message.leaves;
  Lines lines;
  std::size_t count = 0;
  const auto add = [&](const std::string& path, std::string_view wanted, std::string_view found) {
    if (wanted != found && ++count <= kMostFieldsShown) {
      add_section(lines, title_of(path, wanted_message, found_message), contrast(wanted, found));
    }
  };
  if (expected == actual) {
    return lines;  // A path can stand twice, and then only the order pairs them up.
  }
  std::unordered_map<std::string, std::string> unmatched(actual.begin(), actual.end());
  for (const auto& [path, value] : expected) {
    const auto found = unmatched.extract(path);
    add(path, value, found.empty() ? kNothing : found.mapped());
  }
  for (const auto& [path, value] : actual) {
    if (unmatched.contains(path)) {
      add(path, kNothing, value);
    }
  }
  if (count > kMostFieldsShown) {
    lines.push_back("and " + counted(count - kMostFieldsShown, "more field"));
  }
  return lines;
}

Lines line_difference(const std::vector<std::string>& expected, const std::vector<std::string>& actual) {
  Lines lines;
  const auto [wanted, found] = std::ranges::mismatch(expected, actual);
  if (wanted != expected.end() || found != actual.end()) {
    const std::string where = expected.size() + actual.size() == 2
                                  ? "the text differs"
                                  : fmt::format("line {} differs", wanted - expected.begin() + 1);
    add_section(
        lines, "no field has another value, but " + where,
        contrast(wanted == expected.end() ? "no such line" : *wanted, found == actual.end() ? "no such line" : *found));
  }
  return lines;
}

/// An ignored field leaves its delimiters behind, which the other message need not have.
std::string without_leftovers(std::string_view segment, const std::vector<PathPtr>& ignored) {
  static const Pattern in_component(R"(&+([|~^]|$))");
  static const Pattern in_repetition(R"(\^+([|~]|$))");
  static const Pattern in_field(R"(~+(\||$))");
  static const Pattern in_segment(R"(\|+($))");
  const auto is_here = [&](const PathPtr& path) {
    return std::string_view(path->text()).substr(path->text().starts_with('/') ? 1 : 0, 3) == segment.substr(0, 3);
  };
  std::string text(segment);
  if (std::ranges::any_of(ignored, is_here)) {
    for (const Pattern* leftover : {&in_component, &in_repetition, &in_field, &in_segment}) {
      text = leftover->replace(std::move(text), R"(\1)");
    }
  }
  return text;
}

}  // namespace

OutputComparison::OutputComparison(const Expectation& expectation, const Content& output, Document& first,
                                   const ChannelDefinition& channel, const Registry& registry)
    : expectation_(expectation), from_file_(!output.file.empty()) {
  choose_format(first, channel, registry);
  std::string bytes = output.encoded(charsets_.forced.value_or(charsets_.fallback.value_or(Charset())));
  if (expectation.count == 1) {
    expected_.push_back(share(std::move(bytes)));
    return;
  }
  RecordReader(*format_, charsets_).feed(bytes, true, [&](const Record& record) {
    expected_.push_back(share(std::string(record.content)));
  });
  if (expected_.size() != expectation.count) {
    throw Fault(fmt::format("it holds {}, and `count` is {}", counted(expected_.size(), "message"), expectation.count));
  }
}

/// A document does not tell which options its format has. So of those that the channel names, this takes one that reads
/// the sample's bytes back as the same fields, or else any that can read them.
void OutputComparison::choose_format(Document& sample, const ChannelDefinition& channel, const Registry& registry) {
  std::vector<FormatPtr> formats = channel.formats;
  std::ranges::transform(registry.formats, std::back_inserter(formats), &FormatComponent::plain);
  std::erase_if(formats, [&](const FormatPtr& format) { return !format || format->name() != sample.format(); });
  const TextPairs leaves = leaves_of(sample.copy());
  std::string problem;
  for (const FormatPtr& format : formats) {
    for (const CharsetRules& charsets : {channel.charsets, CharsetRules()}) {
      try {
        const bool same = leaves_of(format->parse(sample.bytes(), charsets)) == leaves;
        if (same || !format_) {
          format_ = format;
          charsets_ = charsets;
        }
        if (same) {
          return;
        }
      } catch (const Fault& fault) {
        problem = fault.describe();
      }
    }
  }
  if (!format_) {
    throw Fault("the message that was delivered cannot be read back", problem);
  }
}

Message OutputComparison::read(Bytes bytes, Run& run) const {
  Message message{format_->parse(std::move(bytes), charsets_)};
  // What a segment owns is still compared.
  const Grouping alone = format_->name() == "hl7" ? Grouping(std::in_place) : std::nullopt;
  for (const PathPtr& path : expectation_.ignored) {
    path->erase({message, run}, alone);
  }
  return message;
}

std::vector<std::string> OutputComparison::lines_of(Document& document) const {
  const std::string_view format = document.format();
  if (format == "json") {
    std::string json;
    document.append_json(json);
    return {json};
  }
  const Bytes bytes = document.bytes();
  if (format == "xml") {
    static const Pattern layout(R"(>\s*\n\s*<)");
    return {layout.replace(std::string(trim(*bytes)), "><")};
  }
  if (format == "bytes") {
    return {*bytes};
  }
  std::string_view text = *bytes;
  const bool keeps_mark = from_file_ && expectation_.count == 1;
  text.remove_prefix(!keeps_mark && text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  const char line_end = format == "hl7" ? '\r' : '\n';
  text.remove_suffix(text.ends_with(line_end) ? 1 : 0);
  std::vector<std::string> lines;
  for_each_piece(text, line_end, [&](std::string_view line) {
    line.remove_suffix(!from_file_ && line.ends_with('\r') ? 1 : 0);
    lines.push_back(format == "hl7" ? without_leftovers(line, expectation_.ignored) : std::string(line));
  });
  return lines;
}

Lines OutputComparison::differences(std::size_t index, Document& actual, Run& run) const {
  Message wanted = read(expected_[index], run);
  Message found = read(actual.bytes(), run);
  const std::vector<std::string> wanted_lines = lines_of(*wanted.document);
  const std::vector<std::string> found_lines = lines_of(*found.document);
  const Lines fields = field_differences(Snapshot::of(wanted), Snapshot::of(found));
  return fields.empty() ? line_difference(wanted_lines, found_lines) : fields;
}

}  // namespace levity::cli
