#include "tests/support/formats.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "engine/record_reader.hpp"
#include "tests/support/project.hpp"

namespace levity::test {

Lines read_as_json(std::string_view format, std::string_view file, std::size_t step) {
  const Project project;
  project.channel(fmt::format("format: {}", format));
  const ChannelDefinition channel = project.load().channels.front();
  Lines lines;
  const auto take = [&](const Record& record) {
    try {
      if (!record.flaw.empty()) {
        throw Fault(std::string(record.flaw));
      }
      std::string json;
      channel.format->parse(share(std::string(record.content)), channel.charsets)->append_json(json);
      lines.push_back(json);
    } catch (const Fault& fault) {
      lines.push_back(fmt::format("{}: {}", record.line, fault.cause()));
    }
  };
  try {
    RecordReader reader(*channel.format, channel.charsets);
    for (; !file.empty(); file.remove_prefix(std::min(step, file.size()))) {
      reader.feed(file.substr(0, step), false, take);
    }
    reader.feed({}, true, take);
  } catch (const Fault& fault) {
    lines.push_back(fault.describe());
  }
  return lines;
}

std::string file_after(std::string_view format, std::string_view steps, std::string_view file) {
  try {
    const Project project;
    project.channel(fmt::format("format: {}\nsteps:\n{}", format, steps));
    const ChannelDefinition channel = project.load().channels.front();
    Lines outputs;
    RecordReader(*channel.format, channel.charsets).feed(file, true, [&](const Record& record) {
      std::ranges::move(project.run(record.content), std::back_inserter(outputs));
    });
    return fmt::to_string(fmt::join(outputs, " + "));
  } catch (const Fault& fault) {
    return "fault: " + fault.describe();
  }
}

void expect_files(std::string_view format, std::string_view file, Examples examples) {
  constexpr std::string_view kFault = "fault: ";
  for (const Example& example : examples) {
    const std::string result = file_after(format, example.given, file);
    if (example.expected.starts_with(kFault)) {
      EXPECT_THAT(result, testing::StartsWith(kFault)) << example.given;
      EXPECT_THAT(result, testing::HasSubstr(example.expected.substr(kFault.size()))) << example.given;
    } else {
      EXPECT_EQ(result, example.expected) << example.given;
    }
  }
}

}  // namespace levity::test
