#include "tests/adapters/file_rig.hpp"

#include <fmt/format.h>

#include <deque>

#include "engine/support/file.hpp"

namespace levity::test {

namespace fs = std::filesystem;

Time instant(std::string_view text) {
  if (const auto time = Timestamp::parse(text, Zone())) {
    return time->instant();
  }
  throw Fault("not a time");
}

FileRig::FileRig(std::string format, const std::string& options) : format_(std::move(format)) { restart(options); }

void FileRig::restart(const std::string& options) {
  destination_.reset();
  if (!options.empty()) {
    project.channel(fmt::format("time_zone: America/New_York\nformat: {}\ndestinations: {{out: {{file: {{{}}}}}}}",
                                format_, options));
    configuration_ = project.load();
  }
  destination_ = configuration_.channels.front().destinations.front().factory.open(
      {.log = Log([this](Log::Level, const std::string& line) { log += line + '\n'; }),
       .stopping = {},
       .abandon = {},
       .clock = [this] { return now_; },
       .folder = project.path() / "data",
       .commit_reports =
           [this] {
             committed = sent_;
             return true;
           }});
}

std::vector<std::string> FileRig::send(const std::vector<std::string>& contents) {
  const ChannelDefinition& channel = configuration_.channels.front();
  std::deque<Received> origins;
  std::deque<Message> messages;
  std::deque<Run> runs;
  std::vector<Outgoing> all;
  for (const std::string& content : contents) {
    const Received& origin = origins.emplace_back(sent_ + all.size() + 1, now_, TextPairs(), share(content));
    Message& message = messages.emplace_back(channel.format->parse(origin.content, {}));
    all.push_back({message.document->bytes(), {message, runs.emplace_back(origin, channel.zone)}, origin.id});
  }
  std::vector<std::string> codes;
  for (std::span<const Outgoing> rest = all; !rest.empty();) {
    for (const Report& report : destination_->deliver(rest.first(std::min(rest.size(), destination_->batch_size())))) {
      if (report.kind != Report::Kind::kDelivered) {
        codes.push_back(report.kind == Report::Kind::kRefused ? report.code : "unreachable");
      }
      last_report = report;
      rest = rest.subspan(1);
      ++sent_;
    }
  }
  wake();
  return codes;
}

void FileRig::set_clock(std::string_view time) {
  now_ = instant(time);
  wake();
}

void FileRig::wake() {
  if (destination_->due().value_or(Time::max()) <= now_) {
    destination_->wake();
  }
}

Files FileRig::files() const {
  const fs::path out = project.path() / "out";
  fs::create_directories(out);
  Files found;
  for (const auto& entry : fs::recursive_directory_iterator(out)) {
    if (entry.is_regular_file()) {
      found[entry.path().lexically_relative(out)] = read_file(entry.path());
    }
  }
  return found;
}

std::string FileRig::file() const {
  const Files all = files();
  return all.size() == 1 ? all.begin()->second : fmt::format("{} files; {}", all.size(), last_report.cause);
}

Files FileRig::take_files() const {
  Files taken = files();
  for (const auto& [name, content] : taken) {
    fs::remove(project.path() / "out" / name);
  }
  return taken;
}

}  // namespace levity::test
