#pragma once

#include <map>

#include "engine/store/records.hpp"

namespace levity {

/// What became of a ticket's parts before its lane took it up. The job must outlive it.
class History {
 public:
  explicit History(const Job& job);

  /// Returns false for a part that this ticket is done with. One that it is not takes over its count of attempts.
  bool resume(Outcome& part);

  /// Closes the records of waiting parts that were not resumed, because the steps no longer give them. Parts that
  /// are another lane's share are left to it.
  void supersede_rest(Progress& progress) const;

 private:
  const Ticket& ticket_;
  std::map<Part, const Outcome*> known_;
};

}  // namespace levity
