#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "adapters/file/source/tray.hpp"
#include "engine/support/clock.hpp"

namespace levity::file {

/// A file in one state. All of this begins anew when its stamp changes.
struct Watched {
  enum class Stage : std::uint8_t {
    kUnread,
    /// As much as can be read is stored, and it has yet to be moved.
    kStored,
    /// It stays where it is.
    kLeft,
  };

  Listed file;
  /// When it will have been steady for long enough.
  Deadline steady_at;
  /// Until when it lets files that go before it become steady.
  std::optional<Deadline> yields_until = {};
  Stage stage = Stage::kUnread;
  /// For the error folder: why it was not read to its end.
  std::string note = {};
  int failed_reads = 0;
  bool has_bookmark = false;
  /// Why it waits has been logged.
  bool told = false;
  bool listed = true;
};

/// Decides by our own clock which files are ready, and in what order. It does no I/O.
class Watch {
 public:
  struct Ready {
    /// They are valid until the next `update` or `forget`.
    std::vector<Watched*> files;
    /// When another file may be ready, if one is on its way.
    std::optional<Deadline> more_at;
  };

  Watch(Duration steady_for, bool by_name) : steady_for_(steady_for), by_name_(by_name) {}

  /// Takes in a listing. Returns the names with a bookmark that are no longer in it.
  std::vector<std::string> update(std::vector<Listed> listing, Deadline now);

  /// The unread files to take now, in order. Only those for which `released` holds count.
  Ready ready(Deadline now, FunctionRef<bool(const Listed&)> released);
  std::vector<Watched*> in_stage(Watched::Stage stage);

  /// The file is out of the folder, so whatever has its name next is new.
  void forget(const Watched& watched) { files_.erase(std::string(watched.file.name)); }

 private:
  bool goes_before(const Listed& one, const Listed& other) const;

  Duration steady_for_;
  bool by_name_;
  std::unordered_map<std::string, Watched> files_;
};

}  // namespace levity::file
