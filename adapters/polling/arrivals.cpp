#include "adapters/polling/arrivals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace levity::polling {
namespace {

/// Other sources wait while a load is synced, so it stays small.
constexpr std::size_t kMostBytes = 512 * kKiB;
constexpr std::size_t kMostArrivals = 2000;

}  // namespace

ArrivalReader::ArrivalReader(const Format& format, const CharsetRules& charsets, Log log, TextPairs meta)
    : reader_(format, charsets), log_(std::move(log)), meta_(std::move(meta)) {}

void ArrivalReader::feed(std::string_view bytes, bool last, FunctionRef<void(Arrival)> visit) {
  reader_.feed(bytes, last, [&](Record record) { visit(arrival_of(std::move(record))); });
  // They are fixed wording with numbers of lines and counts.
  for (; warnings_ < reader_.warnings().size(); ++warnings_) {
    log_.warn(reader_.warnings()[warnings_]);
  }
}

Arrival ArrivalReader::arrival_of(Record record) {
  Arrival arrival{share(std::string(record.content)), meta_};
  arrival.meta.emplace_back("row", std::to_string(++rows_));
  arrival.meta.emplace_back("line", std::to_string(record.line));
  std::ranges::move(record.meta, std::back_inserter(arrival.meta));
  if (!record.flaw.empty()) {
    arrival.kind = Arrival::Kind::kRejected;
    arrival.cause = record.flaw;
    log_.warn(fmt::format("line {} is rejected: {}", record.line, record.flaw));
  }
  return arrival;
}

void Load::add(Arrival arrival) {
  bytes_ += arrival.content->size();
  for (const auto& [name, value] : arrival.meta) {
    bytes_ += name.size() + value.size();
  }
  arrivals_.push_back(std::move(arrival));
}

bool Load::full() const { return bytes_ >= kMostBytes || arrivals_.size() >= kMostArrivals; }

std::vector<Arrival> Load::take() {
  bytes_ = 0;
  return std::exchange(arrivals_, {});
}

}  // namespace levity::polling
