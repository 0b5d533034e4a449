#include "engine/store/changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "engine/store/schema.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"

namespace levity::sqlite {
namespace {

template <typename Item>
void move_to_end(std::vector<Item>& from, std::vector<Item>& to) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

/// While a lane keeps up, its tickets are issued and finished within one commit, and are never written.
class Tickets {
 public:
  Tickets(Database& database, const std::vector<Ticket>& finished) : database_(database) {
    finished_.reserve(finished.size());
    for (const Ticket& ticket : finished) {
      finished_.push_back({{ticket.lane, ticket.sequence}});
    }
    std::ranges::sort(finished_, {}, &Finished::key);
  }

  void issue(const Ticket& ticket) {
    const Key key{ticket.lane, ticket.sequence};
    if (const auto found = std::ranges::lower_bound(finished_, key, {}, &Finished::key);
        found != finished_.end() && found->key == key) {
      found->written = false;
      return;
    }
    database_.run("INSERT OR REPLACE INTO ticket VALUES (?, ?, ?, ?, ?, ?, ?)", ticket.lane.queue, ticket.lane.lane,
                  ticket.sequence, ticket.message, fmt::to_string(fmt::join(ticket.share, " ")), ticket.inputs,
                  ticket.only);
  }

  void finish() {
    for (const auto& [key, written] : finished_) {
      if (written) {
        database_.run("DELETE FROM ticket WHERE queue = ? AND lane = ? AND sequence = ?", key.first.queue,
                      key.first.lane, key.second);
      }
    }
  }

 private:
  using Key = std::pair<LaneKey, Sequence>;
  struct Finished {
    Key key;
    bool written = true;
  };

  Database& database_;
  std::vector<Finished> finished_;
};

void supersede(Database& database, const Outcome& outcome) {
  const Part& part = outcome.part;
  database.run(
      "UPDATE outcome SET status = 'superseded' WHERE status = 'waiting' "
      "AND (message, queue, sequence, input, inputs, output, outputs) = (?, ?, ?, ?, ?, ?, ?)",
      outcome.message, outcome.queue, outcome.sequence, part.input, part.inputs, part.output, part.outputs);
}

std::optional<std::uint64_t> earlier_digest(Database& database, const Outcome& outcome) {
  const Part& part = outcome.part;
  Query row = database.query(
      "SELECT digest FROM outcome WHERE digest IS NOT NULL "
      "AND (message, queue, sequence, input, inputs, output, outputs) = (?, ?, ?, ?, ?, ?, ?)",
      outcome.message, outcome.queue, outcome.sequence, part.input, part.inputs, part.output, part.outputs);
  return row.next() ? std::optional(row.integer<std::uint64_t>(0)) : std::nullopt;
}

void write_outcome(Database& database, const Outcome& outcome) {
  if (outcome.status == Status::kSuperseded) {
    supersede(database, outcome);
    return;
  }
  // A digest of 0 stands for the message as it came in.
  std::optional<std::uint64_t> digest;
  if (outcome.sent_unchanged) {
    digest = 0;
  } else if (outcome.sent) {
    digest = checksum(*outcome.sent) | 1U;
    database.run("INSERT OR IGNORE INTO output VALUES (?, ?, NULL, ?)", outcome.message, digest, Blob{*outcome.sent});
  } else if (outcome.attempts > 0) {
    digest = earlier_digest(database, outcome);
  }
  const Part& part = outcome.part;
  database.run("INSERT OR REPLACE INTO outcome VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?)",
               outcome.message, outcome.queue, outcome.sequence, part.input, part.inputs, part.output, part.outputs,
               status_name(outcome.status), outcome.config, outcome.attempts, outcome.refusals, outcome.first_tried,
               outcome.last_tried, digest, outcome.code, outcome.cause, outcome.detail, Blob{outcome.reply});
}

std::optional<std::int64_t> parent_of(const Received& message) {
  const auto found = std::ranges::find(message.meta, kParentKey, &TextPairs::value_type::first);
  return found == message.meta.end() ? std::nullopt : parse_integer(found->second);
}

void write_admitted(Database& database, const Admitted& arrival, Tickets& tickets) {
  const Received& message = *arrival.message;
  // A commit that reported failure may have been written all the same, and is then written again.
  database.run("INSERT OR IGNORE INTO message VALUES (?, ?, ?, ?, ?, NULL, ?, ?)", message.id, arrival.channel,
               message.time, arrival.config, parent_of(message), to_json(message.meta), Blob{*message.content});
  if (arrival.kind == Arrival::Kind::kMessage) {
    tickets.issue({{arrival.channel, 0}, message.id, message.id});
    return;
  }
  write_outcome(database, {.message = message.id,
                           .queue = arrival.channel,
                           .sequence = message.id,
                           .status = arrival.kind == Arrival::Kind::kRejected ? Status::kRejected : Status::kFiltered,
                           .config = arrival.config,
                           .first_tried = message.time,
                           .last_tried = message.time,
                           .cause = arrival.cause,
                           .detail = arrival.detail});
}

}  // namespace

void Changes::add(Admitted arrival) {
  bytes += sizeof(Admitted) + footprint(*arrival.message);
  last_sequence = arrival.message->id;
  admitted.push_back(std::move(arrival));
}

void Changes::add(Progress more) {
  bytes += (more.issued.size() + more.finished.size()) * sizeof(Ticket) + more.state.size() * 2 * sizeof(StateEntry);
  for (const Outcome& outcome : more.outcomes) {
    bytes += sizeof(Outcome) + outcome.reply.size() + outcome.detail.size() + (outcome.sent ? outcome.sent->size() : 0);
  }
  move_to_end(more.issued, progress.issued);
  move_to_end(more.finished, progress.finished);
  move_to_end(more.outcomes, progress.outcomes);
  move_to_end(more.state, progress.state);
}

void Changes::add(Changes later) {
  for (Admitted& arrival : later.admitted) {
    add(std::move(arrival));
  }
  add(std::move(later.progress));
  last_sequence = std::max(last_sequence, later.last_sequence);
}

void commit(Database& database, const Changes& changes) {
  database.transaction([&] {
    Tickets tickets(database, changes.progress.finished);
    for (const Admitted& arrival : changes.admitted) {
      write_admitted(database, arrival, tickets);
    }
    for (const Ticket& ticket : changes.progress.issued) {
      tickets.issue(ticket);
    }
    tickets.finish();
    for (const Outcome& outcome : changes.progress.outcomes) {
      write_outcome(database, outcome);
    }
    for (const StateEntry& entry : changes.progress.state) {
      database.run("INSERT OR REPLACE INTO state VALUES (?, ?, ?, ?)", entry.queue, entry.key, Blob{entry.value},
                   entry.until);
    }
    database.run("UPDATE store SET last_sequence = max(last_sequence, ?), commits = commits + 1",
                 changes.last_sequence);
  });
}

Standing standing_of(Database& database) {
  Query row = database.query("SELECT last_sequence, commits FROM store");
  return row.next() ? Standing{row.integer<Sequence>(0), row.integer<std::uint64_t>(1)} : Standing();
}

void forget_expired(Database& database, Time now) {
  if (database.number("SELECT EXISTS (SELECT 1 FROM state WHERE until < ?)", now) != 0) {
    database.run(
        "DELETE FROM state WHERE until < "
        "min(?1, ifnull((SELECT received FROM message WHERE id = (SELECT min(message) FROM ticket)), ?1))",
        now);
  }
}

}  // namespace levity::sqlite
