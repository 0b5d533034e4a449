#pragma once

#include <map>
#include <string>
#include <vector>

#include "adapters/file/batch_settings.hpp"
#include "adapters/file/spool.hpp"
#include "engine/destination.hpp"

namespace levity::file {

/// Works out what some messages add to the open batches, at one moment. It changes nothing on disk.
class Gathering {
 public:
  static constexpr std::size_t kMostOpen = 1000;

  Gathering(const Settings& settings, const BatchSettings& batching, const Spool& spool, Time now)
      : settings_(settings), batching_(batching), spool_(spool), now_(now) {}

  /// Returns the batch that the message joins. Throws Fault or std::system_error, and then takes nothing.
  const Batch& take(const Outgoing& message);

  std::map<std::string, Growth> growths;
  std::vector<std::uint64_t> keys;

 private:
  /// Messages share a batch if they have the same format, and the same path but for times, ids and counts.
  std::string group_of(const Context& context) const;
  Batch batch_for(const Outgoing& message) const;
  std::string entry_in(const Batch& batch, Document& document) const;
  void add_to_totals(Batch& batch, const Context& context) const;
  /// Lends `use` the context in which a batch's templates are read. It has the time and id of `origin`.
  void with_variables(const Batch& batch, const Received& origin, const Context& context,
                      FunctionRef<void(const Context&)> use) const;
  /// Gives the batch the name and envelope that it has if this message is its last.
  void describe(Batch& batch, std::string_view line_end, const Context& context) const;

  const Settings& settings_;
  const BatchSettings& batching_;
  const Spool& spool_;
  Time now_;
  std::size_t opened_ = 0;
};

}  // namespace levity::file
