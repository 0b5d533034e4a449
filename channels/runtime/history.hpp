#pragma once

#include <map>
#include <set>
#include <string_view>

#include "engine/store/records.hpp"

namespace levity {

/// What became of a ticket's parts before its lane took it up. The job must outlive it.
class History {
 public:
  /// `config` is the version that the steps have now.
  History(const Job& job, ConfigVersion config);

  /// Under other steps a part may stand in another place, so what they delivered is known by its bytes alone.
  bool has_moved_parts() const { return !sent_.empty(); }
  /// Whether those delivered these bytes. Each delivery counts once.
  bool take_sent(std::string_view bytes);

  /// Returns false for a part that this ticket is done with. One that it is not takes over its count of attempts.
  bool resume(Outcome& part);

  /// Closes the records of waiting parts that were not resumed, because the steps no longer give them. Parts that
  /// are another lane's share are left to it.
  void supersede_rest(Progress& progress) const;

 private:
  const Ticket& ticket_;
  std::map<Part, const Outcome*> known_;
  std::multiset<std::string_view> sent_;
};

}  // namespace levity
