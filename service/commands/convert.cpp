#include <unistd.h>

#include <cstdio>

#include "engine/support/file.hpp"
#include "service/command.hpp"
#include "service/inputs.hpp"
#include "service/loading.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

/// Prints messages as one file. If that has a heading, a later message may add to it, so they wait in a temporary file.
class Output {
 public:
  explicit Output(const Format& format) : format_(format) {}

  void add(Document& document) {
    std::string heading = document.heading(heading_);
    if (heading.empty()) {
      const std::string entry = document.entry(heading_);
      print(for_person_ ? as_lines(entry) : entry);
      return;
    }
    heading_ = std::move(heading);
    if (!held_) {
      held_.reset(std::tmpfile());
    }
    const Bytes bytes = document.bytes();
    const std::size_t size = bytes->size();
    require(held_ && std::fwrite(&size, sizeof size, 1, held_.get()) == 1 &&
            std::fwrite(bytes->data(), 1, size, held_.get()) == size);
  }

  void finish() {
    if (!held_) {
      return;
    }
    require(std::fseek(held_.get(), 0, SEEK_SET) == 0);
    print(heading_);
    for (std::size_t size = 0; std::fread(&size, sizeof size, 1, held_.get()) == 1;) {
      std::string bytes(size, '\0');
      require(std::fread(bytes.data(), 1, size, held_.get()) == size);
      print(format_.parse(share(std::move(bytes)), {})->entry(heading_));
    }
    require(std::ferror(held_.get()) == 0);
  }

 private:
  static void require(bool worked) { check_call(worked ? 0 : -1, "cannot use a temporary file"); }

  const Format& format_;
  /// On a terminal, segments that end in CR would be written over each other.
  bool for_person_ = format_.name() == "hl7" && ::isatty(STDOUT_FILENO) != 0;
  std::string heading_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> held_{nullptr, std::fclose};
};

int convert_files(const Arguments& arguments, const Registry& registry) {
  if (!arguments.has("--to")) {
    throw UsageError("name the new format with --to");
  }
  const FormatPtr to = format_from(arguments.one("--to"), arguments.all("--to-option"), registry);
  const CharsetRules charsets = charsets_from(arguments);
  Output output(*to);
  // JSON has no heading, so nothing is held for it.
  const int status = for_each_input(
      arguments, formats_from(arguments, registry, "--from"), charsets,
      [&](const Input& input) { output.add(*convert(*parse_input(input, charsets), *to)); },
      to->name() == "json" ? Visits::kIndependent : Visits::kInTurn);
  output.finish();
  return status;
}

}  // namespace

Command convert_command() {
  return {"convert", "Print the messages in another format, as one file.",
          std::vector<Parameter>{{"--to FORMAT", "The new format."},
                                 {"--to-option NAME=VALUE...", "An option of the new format, such as `indent=2`."}} +
              input_parameters("--from"),
          convert_files};
}

}  // namespace levity::cli
