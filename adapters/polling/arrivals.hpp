#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "adapters/polling/feed.hpp"
#include "engine/record_reader.hpp"

namespace levity::polling {

/// Turns one stream of bytes, such as a file or an HTTP body, into arrivals with `meta.row` and `meta.line`.
///
/// A bad record is an arrival like any other, and fails alone in the channel. One that only the stream as a whole shows
/// to be bad is rejected. That and the splitter's warnings are logged.
class ArrivalReader {
 public:
  /// Each arrival gets `meta` as well. The format must outlive the reader.
  ArrivalReader(const Format& format, const CharsetRules& charsets, Log log, TextPairs meta);

  /// The end must be told, with the last bytes or with none. Throws Fault if the stream cannot be read on; what was
  /// visited before is good.
  void feed(std::string_view bytes, bool last, FunctionRef<void(Arrival)> visit);

  /// How many have been visited, with the one in hand.
  std::size_t rows() const { return rows_; }

 private:
  Arrival arrival_of(Record record);

  RecordReader reader_;
  Log log_;
  TextPairs meta_;
  std::size_t rows_ = 0;
  std::size_t warnings_ = 0;
};

/// Arrivals that are gathered to share one sync.
class Load {
 public:
  void add(Arrival arrival);
  bool empty() const { return arrivals_.empty(); }
  /// It is time to store them.
  bool full() const;
  /// Leaves the load empty.
  std::vector<Arrival> take();

 private:
  std::vector<Arrival> arrivals_;
  std::size_t bytes_ = 0;
};

}  // namespace levity::polling
