#pragma once

#include <string>
#include <vector>

#include "engine/store/database.hpp"
#include "engine/store/records.hpp"

namespace levity::sqlite {

/// An arrival that has its id.
struct Admitted {
  ReceivedPtr message;
  QueueId channel = 0;
  ConfigVersion config = 0;
  Arrival::Kind kind = Arrival::Kind::kMessage;
  std::string cause = {};
  std::string detail = {};
};

/// All that one commit writes.
struct Changes {
  std::vector<Admitted> admitted;
  Progress progress;
  /// The highest sequence that has been given out.
  Sequence last_sequence = 0;
  /// About how much memory it holds.
  std::size_t bytes = 0;

  void add(Admitted arrival);
  void add(Progress more);
  void add(Changes later);
};

/// How far a database has come. Neither number falls, unless an older copy is put in its place.
struct Standing {
  Sequence last_sequence = 0;
  std::uint64_t commits = 0;
};

/// In one transaction.
void commit(Database& database, const Changes& changes);

Standing standing_of(Database& database);

/// Forgets state that is past its time and that no waiting message could still ask for.
void forget_expired(Database& database, Time now);

}  // namespace levity::sqlite
