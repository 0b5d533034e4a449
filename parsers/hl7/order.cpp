#include "parsers/hl7/order.hpp"

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

namespace levity::hl7 {
namespace {

constexpr Name kAnySegment = std::numeric_limits<Name>::max();
constexpr std::size_t kUnreached = std::numeric_limits<std::size_t>::max() / 2;
/// An explanation is given up once it needs this many departures more than the best so far.
constexpr std::size_t kSlack = 8;

/// The definitions say "any segment" with an empty choice, or with a word in place of a name.
Name name_in(const Element& element) { return element.name.size() == 3 ? name_of(element.name) : kAnySegment; }

/// A structure as states, numbered from 0, and the moves between them.
class Automaton {
 public:
  struct Move {
    std::size_t from = 0;
    std::size_t to = 0;
    /// The segment that it takes, if any.
    Name segment = kNoName;
  };

  Automaton(const Element& structure, FunctionRef<bool(Name)> ignored) : ignored_(ignored) { add(structure, 0); }

  const std::vector<Move>& moves() const { return moves_; }
  /// The last state is the one in which a message may end.
  std::size_t states() const { return states_; }

 private:
  std::size_t advance(std::size_t from, Name segment = kNoName) {
    moves_.push_back({from, states_, segment});
    return states_++;
  }

  /// Each of these returns the state after the element.
  std::size_t add(const Element& element, std::size_t from) {
    const std::size_t start = element.repeats ? advance(from) : from;
    std::size_t end = add_once(element, start);
    if (element.repeats) {
      moves_.push_back({end, start});
    }
    if (element.repeats || !element.required) {
      end = advance(end);
    }
    if (!element.required) {
      moves_.push_back({from, end});
    }
    return end;
  }

  std::size_t add_once(const Element& element, std::size_t from) {
    if (element.members.empty()) {
      const Name name = name_in(element);
      return advance(from, name != kAnySegment && ignored_(name) ? kNoName : name);
    }
    std::vector<std::size_t> ends;
    for (const Element& member : element.members) {
      const bool follows = element.kind == Element::Kind::kGroup && !ends.empty();
      ends.push_back(add(member, follows ? ends.back() : from));
    }
    if (element.kind == Element::Kind::kGroup) {
      return ends.back();
    }
    for (const std::size_t end : ends) {
      moves_.push_back({end, states_});
    }
    return states_++;
  }

  FunctionRef<bool(Name)> ignored_;
  std::vector<Move> moves_;
  std::size_t states_ = 1;
};

/// The departures by which a state was reached, last first. Explanations share their beginnings.
struct Explanation {
  struct Link {
    Departure departure;
    std::shared_ptr<const Link> earlier;
  };

  std::size_t count = kUnreached;
  std::shared_ptr<const Link> last = {};

  Explanation with(Departure departure) const { return {count + 1, std::make_shared<const Link>(departure, last)}; }

  std::vector<Departure> list() const {
    std::vector<Departure> all;
    for (const Link* link = last.get(); link != nullptr; link = link->earlier.get()) {
      all.push_back(link->departure);
    }
    std::ranges::reverse(all);
    return all;
  }
};

/// Keeps the shortest explanation for each state as the segments go by, of those that need at most `limit`.
class Search {
 public:
  explicit Search(const Automaton& automaton)
      : automaton_(automaton), reached_(automaton.states()), next_(automaton.states()) {
    reached_.front().count = 0;
  }

  /// Makes the moves that take no segment, or whose segment is missing.
  void spread(std::size_t index, std::size_t limit) {
    for (bool again = true; std::exchange(again, false);) {
      for (const Automaton::Move& move : automaton_.moves()) {
        const Explanation& from = reached_[move.from];
        const bool free = move.segment == kNoName || move.segment == kAnySegment;
        if (const std::size_t count = from.count + (free ? 0 : 1); count <= limit && count < reached_[move.to].count) {
          reached_[move.to] = free ? from : from.with({index, move.segment});
          again = again || move.to < move.from;
        }
      }
    }
  }

  void take(std::size_t index, Name segment, std::size_t limit) {
    std::ranges::fill(next_, Explanation());
    for (const Automaton::Move& move : automaton_.moves()) {
      if ((move.segment == segment || move.segment == kAnySegment) &&
          reached_[move.from].count < next_[move.to].count) {
        next_[move.to] = reached_[move.from];
      }
    }
    for (std::size_t state = 0; state < next_.size(); ++state) {
      if (const std::size_t count = reached_[state].count + 1; count <= limit && count < next_[state].count) {
        next_[state] = reached_[state].with({index});
      }
    }
    reached_.swap(next_);
  }

  const Explanation& best() const { return *std::ranges::min_element(reached_, {}, &Explanation::count); }
  const Explanation& complete() const { return reached_.back(); }

 private:
  const Automaton& automaton_;
  std::vector<Explanation> reached_;
  std::vector<Explanation> next_;
};

bool fits(const Automaton& automaton, std::span<const Name> segments) {
  Search search(automaton);
  for (std::size_t index = 0; index < segments.size(); ++index) {
    search.spread(index, 0);
    search.take(index, segments[index], 0);
  }
  search.spread(segments.size(), 0);
  return search.complete().count == 0;
}

}  // namespace

std::vector<Departure> departures_from(const Element& structure, std::span<const Name> segments,
                                       FunctionRef<bool(Name)> ignored, std::size_t most) {
  const Automaton automaton(structure, ignored);
  if (fits(automaton, segments)) {
    return {};
  }
  Search search(automaton);
  for (std::size_t index = 0; index < segments.size(); ++index) {
    const std::size_t fewest = search.best().count;
    if (fewest > most) {
      return search.best().list();
    }
    search.spread(index, fewest + kSlack);
    search.take(index, segments[index], fewest + kSlack);
  }
  search.spread(segments.size(), kUnreached - 1);
  return search.complete().list();
}

bool has_place(const Element& structure, Name segment) {
  if (structure.members.empty()) {
    return name_in(structure) == segment || name_in(structure) == kAnySegment;
  }
  return std::ranges::any_of(structure.members, [&](const Element& member) { return has_place(member, segment); });
}

}  // namespace levity::hl7
