#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adapters/http/client/fetcher.hpp"
#include "adapters/http/client/progress.hpp"
#include "adapters/polling/arrivals.hpp"

namespace levity::http::client {

/// Stores the messages of one response to a poll, a load at a time. The last load waits for `commit`, so a response
/// that fits in one is stored whole or not at all.
///
/// A load is passed over if the very same one is stored already, from a response that was cut short or that has the
/// same version.
class Page final : public BodyListener {
 public:
  /// `stored` follows each store. `due` is the same, less what does not hold for this request.
  Page(polling::Feed& feed, Progress& stored, Progress due, std::optional<Expression> cursor);

  std::size_t size() const { return size_; }
  /// Whether its last row may be a fragment, with neither HTTP nor the format able to tell.
  bool may_be_cut() const;

  /// The body has ended. Returns the last load. Throws Fault if the format cannot read it to its end.
  const std::vector<Arrival>& finish();

  /// As `commit` will store it.
  Progress& progress() { return due_; }
  /// Throws TryLater.
  void commit();

 private:
  void begin() override;
  void take(std::string_view bytes) override;
  void read(std::string_view bytes, bool last);
  void close_load();
  void store();

  polling::Feed& feed_;
  Progress& stored_;
  Progress due_;
  std::optional<Expression> cursor_;
  std::optional<polling::ArrivalReader> reader_;
  polling::Load load_;
  std::vector<Arrival> closed_;
  std::size_t size_ = 0;
  bool inside_line_ = false;
  std::size_t loads_ = 0;
  std::uint64_t checksum_ = 0;
  bool known_ = false;
};

}  // namespace levity::http::client
