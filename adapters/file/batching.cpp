#include "adapters/file/batching.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "adapters/file/attempt.hpp"
#include "adapters/file/closing.hpp"
#include "adapters/file/gathering.hpp"

namespace levity::file {
namespace {

/// The spool must remember every message that can come again, so the store may fall only this far behind it.
constexpr std::size_t kMostUncommitted = Spool::kRemembered / 2;

class BatchingDestination final : public Destination {
 public:
  BatchingDestination(Settings settings, BatchSettings batching, DestinationContext context)
      : settings_(std::move(settings)), batching_(std::move(batching)), context_(std::move(context)) {}

  std::size_t batch_size() const override {
    return std::min(batching_.schedule.count.value_or(kMostAtOnce), kMostAtOnce);
  }

  std::vector<Report> deliver(std::span<const Outgoing> batch) override {
    const Time now = context_.clock();
    Spool& spool = close_due(now);
    if (uncommitted_ >= kMostUncommitted && !spool.had(batch.front().key)) {
      if (!context_.commit_reports()) {
        throw TryLater("the engine is stopping");
      }
      uncommitted_ = 0;
    }
    Gathering gathering(settings_, batching_, spool, now);
    std::vector<Report> reports = gather(batch, spool, gathering);
    if (!gathering.keys.empty()) {
      changing("cannot add to the batch", [&] { spool.add(std::move(gathering.growths), gathering.keys); });
    }
    return reports;
  }

  std::optional<Time> due() const override {
    if (!spool_) {
      return Time();
    }
    std::optional<Time> first;
    for (const auto& [group, batch] : spool_->batches()) {
      if (const auto time = due(batch); time && (!first || time < first)) {
        first = time;
      }
    }
    return first;
  }

  void wake() override { close_due(context_.clock()); }

 private:
  std::optional<Time> due(const Batch& batch) const {
    return batch.settings != batching_.version || !batch.draft.empty() ? Time() : batch.due;
  }

  /// Up to a message that is not taken, or that fills its batch.
  std::vector<Report> gather(std::span<const Outgoing> batch, const Spool& spool, Gathering& gathering) {
    std::vector<Report> reports;
    bool full = false;
    for (const Outgoing& message : batch) {
      if (spool.had(message.key)) {
        reports.push_back({.cause = "it joined its batch just before a crash or a failure of the disk"});
        uncommitted_ = kMostUncommitted;
        continue;
      }
      if (uncommitted_++ >= kMostUncommitted) {
        break;
      }
      reports.push_back(attempt("", [&] {
        const Batch& joined = gathering.take(message);
        full = joined.count == batching_.schedule.count;
        return Report{.detail = fmt::format("batch {}", joined.number)};
      }));
      if (full || reports.back().kind != Report::Kind::kDelivered) {
        break;
      }
    }
    return reports;
  }

  /// Runs work that changes the spool. If it fails, what is on disk decides how far it came.
  void changing(const std::string& failure, FunctionRef<void()> work) {
    try {
      work();
    } catch (const std::exception& error) {
      spool_.reset();
      throw TryLater(fmt::format("{}: {}", failure, error.what()));
    }
  }

  Spool& open_spool() {
    if (!spool_) {
      changing("cannot read its batches", [&] { spool_ = std::make_unique<Spool>(context_.folder); });
      uncommitted_ = kMostUncommitted;
    }
    return *spool_;
  }

  /// Oldest first. One that fails does not keep the others open.
  Spool& close_due(Time now) {
    std::map<std::uint64_t, std::string> groups;
    for (const auto& [group, batch] : open_spool().batches()) {
      if (due(batch).value_or(Time::max()) <= now) {
        groups[batch.number] = group;
      }
    }
    std::string failure;
    for (const auto& [number, group] : groups) {
      try {
        close(open_spool().batches().at(group));
      } catch (const TryLater& later) {
        failure = failure.empty() ? later.what() : failure;
      }
    }
    if (!failure.empty()) {
      throw TryLater(failure);
    }
    return open_spool();
  }

  void close(const Batch& batch) {
    if (context_.abandon.stop_requested()) {
      throw TryLater("the engine is stopping");
    }
    const std::uint64_t number = batch.number;
    const bool early = batch.settings != batching_.version;
    changing(fmt::format("batch {} cannot close", number), [&] { close_batch(batch, *spool_, settings_, context_); });
    if (early) {
      context_.log.warn(fmt::format("batch {} was closed as it stood, because its options have changed", number));
    }
  }

  Settings settings_;
  BatchSettings batching_;
  DestinationContext context_;
  std::unique_ptr<Spool> spool_;
  /// At least as many as have been reported as delivered since the store was last known to have them all.
  std::size_t uncommitted_ = 0;
};

}  // namespace

std::unique_ptr<Destination> open_batching(Settings settings, BatchSettings batching, DestinationContext context) {
  return std::make_unique<BatchingDestination>(std::move(settings), std::move(batching), std::move(context));
}

}  // namespace levity::file
