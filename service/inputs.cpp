#include "service/inputs.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "engine/record_reader.hpp"
#include "engine/support/file.hpp"
#include "engine/support/text.hpp"
#include "service/loading.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

/// A failure to read is the file's Fault. One to write the results is not, and ends the command.
template <typename Work>
auto reading(Work work) {
  try {
    return work();
  } catch (const std::system_error& error) {
    throw Fault(error.what());
  }
}

/// Returns whether all went well.
bool read_messages(const std::string& name, const Format& format, const CharsetRules& charsets, MessageId& id,
                   FunctionRef<void(const Input&)> visit) {
  const File file = reading([&] { return name == "-" ? File::standard_input() : File(name, O_RDONLY); });
  Input input{name, format};
  TextPairs& meta = input.received.meta;
  meta = {{"file", std::filesystem::path(name).filename()}, {"row", ""}, {"line", ""}};
  const std::size_t own = meta.size();
  std::size_t row = 0;
  bool clean = true;
  const auto take = [&](const Record& record) {
    input.line = record.line;
    input.received.id = ++id;
    input.received.content = share(std::string(record.content));
    meta.resize(own);
    meta[1].second = std::to_string(++row);
    meta[2].second = std::to_string(record.line);
    meta.insert(meta.end(), record.meta.begin(), record.meta.end());
    try {
      if (!record.flaw.empty()) {
        throw Fault(std::string(record.flaw));
      }
      visit(input);
    } catch (const Fault& fault) {
      tell(input.place() + ": error: ", fault.describe());
      clean = false;
    }
  };
  RecordReader reader(format, charsets);
  std::string buffer(256 * kKiB, '\0');
  for (bool last = false; !last;) {
    const std::string_view bytes = reading([&] { return file.read_some(buffer); });
    last = bytes.empty();
    input.received.time = system_time();
    reader.feed(bytes, last, take);
    flush_results();  // A pipe may be slow to bring more.
  }
  for (const std::string& warning : reader.warnings()) {
    tell(name + ": warning: ", warning);
  }
  if (row == 0) {
    tell(name + ": warning: ", "there is no message in it");
  }
  return clean;
}

}  // namespace

Parameter files_parameter() { return {"FILE...", "Files of one or more messages. `-` is standard input."}; }

std::vector<Parameter> input_parameters(const std::string& format_flag) {
  return {
      files_parameter(),
      {format_flag + " FORMAT", "Their format. By default the one that goes with the file's extension, or else hl7."},
      {"--option NAME=VALUE...", "An option of that format, such as `separator=;` or `columns=[mrn, name]`."},
      {"--charset NAME", "The messages' character set, whatever they declare."}};
}

CharsetRules charsets_from(const Arguments& arguments) {
  try {
    return {arguments.has("--charset") ? std::optional(Charset::named(arguments.one("--charset"))) : std::nullopt, {}};
  } catch (const Fault& fault) {
    throw UsageError(fault.describe());
  }
}

FormatChoice formats_from(const Arguments& arguments, const Registry& registry, const std::string& format_flag) {
  if (arguments.has(format_flag)) {
    return [format = format_from(arguments.one(format_flag), arguments.all("--option"), registry)](const std::string&) {
      return format;
    };
  }
  return [&](const std::string& file) {
    const std::string extension = ascii_lower(std::filesystem::path(file).extension().string());
    const auto found = std::ranges::find_if(registry.formats, [&](const FormatComponent& format) {
      return std::ranges::count(format.extensions, extension) > 0;
    });
    return format_from(found == registry.formats.end() ? "hl7" : found->spec.name, arguments.all("--option"), registry);
  };
}

int for_each_input(const Arguments& arguments, const FormatChoice& formats, const CharsetRules& charsets,
                   FunctionRef<void(const Input&)> visit) {
  int status = kSuccess;
  MessageId id = 0;
  for (const std::string& name : arguments.all("FILE")) {
    const FormatPtr format = formats(name);
    const MessageId before = id;
    try {
      status = read_messages(name, *format, charsets, id, visit) ? status : kFailure;
    } catch (const Fault& fault) {
      const bool assumed = id == before && fault.cause().starts_with("not HL7") && !name.ends_with(".hl7");
      tell(name + ": error: ", fault.describe() + (assumed ? "; if it is in another format, name that" : ""));
      status = kFailure;
    }
  }
  return status;
}

std::unique_ptr<Document> parse_input(const Input& input, const CharsetRules& charsets) {
  auto document = input.format.parse(input.received.content, charsets);
  for (const std::string& warning : document->warnings()) {
    tell(input.place() + ": warning: ", warning);
  }
  return document;
}

}  // namespace levity::cli
