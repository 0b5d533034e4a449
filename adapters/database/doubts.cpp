#include "adapters/database/doubts.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "engine/support/text.hpp"

namespace levity::database {
namespace {

constexpr mode_t kPrivateFolder = 0700;

[[noreturn]] void cannot_note(const std::system_error& error) {
  throw TryLater("cannot note a commit in the data folder: " + error.code().message());
}

File open_for(const DestinationContext& context) {
  create_folder(context.folder, kPrivateFolder);
  return {std::filesystem::path(context.folder) / fmt::format("commit-{}", context.lane), O_RDWR | O_CREAT};
}

}  // namespace

// The file is one line of keys. What follows that is left from a longer line.
Doubts::Doubts(const DestinationContext& context) try : file_(open_for(context)) {
  const std::string text = file_.read();
  for_each_piece(std::string_view(text).substr(0, text.find('\n')), ' ', [this](std::string_view key) {
    if (const auto number = parse_integer(key)) {
      earlier_.insert(static_cast<std::uint64_t>(*number));
    }
  });
} catch (const std::system_error& error) {
  cannot_note(error);
}

void Doubts::start_at(const Outgoing& first) {
  if (holds(first) || std::ranges::count(staked_, first.key) > 0) {
    earlier_.insert(staked_.begin(), staked_.end());
  } else {
    earlier_.clear();
  }
  staked_.clear();
}

void Doubts::stake(std::span<const Outgoing> messages) {
  staked_.clear();
  std::ranges::transform(messages, std::back_inserter(staked_), &Outgoing::key);
  std::vector<std::int64_t> keys(earlier_.begin(), earlier_.end());
  keys.insert(keys.end(), staked_.begin(), staked_.end());
  try {
    file_.write_at(0, fmt::format("{}\n", fmt::join(keys, " ")));
  } catch (const std::system_error& error) {
    cannot_note(error);
  }
}

void Doubts::written(const Outgoing& message) {
  if (holds(message)) {
    earlier_.clear();
  }
}

}  // namespace levity::database
