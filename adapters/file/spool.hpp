#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "adapters/file/envelope.hpp"
#include "engine/store/database.hpp"
#include "engine/support/json.hpp"

namespace levity::file {

/// An open batch. Its name and envelope are kept up to date, so that closing it takes no message and no template.
struct Batch {
  /// Counts the destination's batches, from 1.
  std::uint64_t number = 0;
  /// Tells it from those of every other destination and store.
  std::uint64_t id = 0;
  /// What its messages have in common.
  std::string group = {};
  /// A checksum of the options under which it opened.
  std::uint64_t settings = 0;
  Time opened = {};
  std::optional<Time> due = {};
  std::uint64_t count = 0;
  TextPairs totals = {};
  std::string heading = {};
  Envelope envelope = {};
  std::string path = {};
  /// If it is not empty, the whole file was durable under this name. If it is no longer there, it has been published.
  std::string draft = {};
};

/// A batch as it is with some more messages, and the bytes of those.
struct Growth {
  Batch batch;
  std::string entries;
};

/// A destination's open batches, in a database of their own in its folder. Each change is whole and durable when it
/// returns. Failures throw TryLater or std::system_error. A change that failed may yet have been made, so this must
/// then be opened anew.
class Spool {
 public:
  /// How many of the latest messages are known again after it is opened.
  static constexpr std::size_t kRemembered = 16'384;

  explicit Spool(const std::filesystem::path& folder);

  /// By group.
  const std::map<std::string, Batch>& batches() const { return batches_; }
  std::uint64_t last_number() const { return last_number_; }
  /// Whether a message was added before this was opened. Its batch may be long gone.
  bool had(std::uint64_t key) const;

  void add(std::map<std::string, Growth> growths, const std::vector<std::uint64_t>& keys);
  void update(const Batch& batch);
  void remove(const Batch& batch);

  /// Visits a batch's messages in order, some at a time.
  void read(const Batch& batch, FunctionRef<void(std::string_view)> visit);

 private:
  void load();
  void save(const Batch& batch);
  /// See kHoldingMark.
  void mark(bool holding) const;

  std::filesystem::path folder_;
  sqlite::Database database_;
  std::map<std::string, Batch> batches_;
  std::uint64_t last_number_ = 0;
  /// Sorted.
  std::vector<std::uint64_t> had_;
};

}  // namespace levity::file
