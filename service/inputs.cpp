#include "service/inputs.hpp"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "engine/record_reader.hpp"
#include "engine/support/file.hpp"
#include "engine/support/text.hpp"
#include "service/loading.hpp"
#include "service/terminal.hpp"
#include "service/workers.hpp"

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

/// Messages that follow each other in a file.
struct Portion {
  struct Entry {
    std::size_t size;
    std::size_t line;
    TextPairs meta;
    std::string_view flaw;
  };

  /// How many came before these, in all and in their file.
  MessageId earlier = 0;
  std::size_t earlier_rows = 0;
  std::string bytes = {};
  std::vector<Entry> entries = {};
};

class Inputs {
 public:
  Inputs(const CharsetRules& charsets, Visits visits, FunctionRef<void(const Input&)> visit)
      : charsets_(charsets), visits_(visits), visit_(visit) {}

  void read(const std::string& name, const Format& format) {
    portion_.earlier_rows = 0;
    std::vector<std::string> warnings;
    std::optional<Fault> failure;
    try {
      warnings = read_portions(name, format);
    } catch (const Fault& fault) {
      failure = fault;
    }
    finish(name, format);
    for (const std::string& warning : warnings) {
      tell(name + ": warning: ", warning);
    }
    if (failure) {
      const bool assumed =
          portion_.earlier_rows == 0 && failure->cause().starts_with("not HL7") && !name.ends_with(".hl7");
      fail(name, failure->describe() + (assumed ? "; if it is in another format, name that" : ""));
    } else if (portion_.earlier_rows == 0) {
      tell(name + ": warning: ", "there is no message in it");
    }
  }

  bool failed() const { return failed_; }

 private:
  static constexpr std::size_t kPortionSize = 256 * kKiB;

  void fail(const std::string& place, const std::string& cause) {
    tell(place + ": error: ", cause);
    failed_ = true;
  }

  std::vector<std::string> read_portions(const std::string& name, const Format& format) {
    const File file = reading([&] { return name == "-" ? File::standard_input() : File(name, O_RDONLY); });
    RecordReader reader(format, charsets_);
    std::string buffer(kPortionSize, '\0');
    for (bool last = false; !last;) {
      if (pollfd wanted{file.descriptor(), POLLIN, 0}; ::poll(&wanted, 1, 0) == 0) {
        finish(name, format);  // A pipe may be slow to bring more.
        flush_results();
      }
      const std::string_view bytes = reading([&] { return file.read_some(buffer); });
      last = bytes.empty();
      reader.feed(bytes, last, [&](Record record) {
        portion_.bytes += record.content;
        portion_.entries.push_back({record.content.size(), record.line, std::move(record.meta), record.flaw});
        if (portion_.bytes.size() >= kPortionSize) {
          hand_on(name, format);
        }
      });
    }
    return reader.warnings();
  }

  Portion take_portion() {
    const std::size_t count = portion_.entries.size();
    return std::exchange(portion_, {portion_.earlier + count, portion_.earlier_rows + count});
  }

  /// Very large messages would take too much memory side by side.
  void hand_on(const std::string& name, const Format& format) {
    if (visits_ == Visits::kIndependent && portion_.bytes.size() < 16 * kPortionSize) {
      workers_.add([this, &name, &format, portion = take_portion()] { visit_all(name, format, portion); });
    } else {
      finish(name, format);
    }
  }

  void finish(const std::string& name, const Format& format) {
    workers_.finish();
    visit_all(name, format, take_portion());
  }

  void visit_all(const std::string& name, const Format& format, const Portion& portion) {
    Input input{name, format, 1, {portion.earlier, system_time(), {}, {}}};
    TextPairs& meta = input.received.meta;
    meta = {{"file", std::filesystem::path(name).filename()}, {"row", ""}, {"line", ""}};
    const std::size_t own = meta.size();
    std::size_t row = portion.earlier_rows;
    std::size_t offset = 0;
    for (const Portion::Entry& entry : portion.entries) {
      input.line = entry.line;
      ++input.received.id;
      input.received.content = share(portion.bytes.substr(std::exchange(offset, offset + entry.size), entry.size));
      meta.resize(own);
      meta[1].second = std::to_string(++row);
      meta[2].second = std::to_string(entry.line);
      meta.insert(meta.end(), entry.meta.begin(), entry.meta.end());
      try {
        entry.flaw.empty() ? visit_(input) : fail(input.place(), std::string(entry.flaw));
      } catch (const Fault& fault) {
        fail(input.place(), fault.describe());
      }
    }
  }

  const CharsetRules& charsets_;
  Visits visits_;
  FunctionRef<void(const Input&)> visit_;
  Portion portion_;
  std::atomic<bool> failed_ = false;
  Workers workers_;
};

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
                   FunctionRef<void(const Input&)> visit, Visits visits) {
  FormatPtr format;  // It outlives the workers, also when an exception ends them.
  Inputs inputs(charsets, visits, visit);
  for (const std::string& name : arguments.all("FILE")) {
    format = formats(name);
    inputs.read(name, *format);
  }
  return inputs.failed() ? kFailure : kSuccess;
}

std::unique_ptr<Document> parse_input(const Input& input, const CharsetRules& charsets) {
  auto document = input.format.parse(input.received.content, charsets);
  for (const std::string& warning : document->warnings()) {
    tell(input.place() + ": warning: ", warning);
  }
  return document;
}

}  // namespace levity::cli
