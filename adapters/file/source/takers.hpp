#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "adapters/file/source/source_settings.hpp"

namespace levity::file {

using Taker = std::shared_ptr<const SourceSettings>;
/// Gives the other sources that may want a source's files. Any thread may call it.
using Rivals = std::function<std::vector<Taker>()>;

/// The file sources that are open. If two took the same file, chance would decide whether one or both got its messages.
/// Sources that both leave their files in place are no rivals.
class Takers : public std::enable_shared_from_this<Takers> {
 public:
  /// The source counts for as long as the result lives. Throws Fault if its glob covers another's, or is covered by it.
  /// Globs that only cross, such as `*ADT*` and `*ORU*`, are let in, since no real name may ever fit both.
  Rivals join(const SourceSettings& settings);

 private:
  std::vector<Taker> rivals_of(const Taker& taker);

  std::mutex mutex_;
  std::vector<std::weak_ptr<const SourceSettings>> takers_;
};

}  // namespace levity::file
