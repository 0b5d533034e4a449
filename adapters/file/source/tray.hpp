#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "engine/support/function_ref.hpp"

namespace levity::file {

/// Tells one file from another of the same name, and one state of it from the next. Times are only ever compared with
/// each other, since another machine's clock may have set them.
struct Stamp {
  std::uint64_t inode = 0;
  /// Zero if the file system does not say.
  std::int64_t born = 0;
  std::uint64_t size = 0;
  std::int64_t modified = 0;

  bool operator==(const Stamp&) const = default;
};

struct Listed {
  /// Its path below the folder.
  std::string name;
  Stamp stamp;
};

/// A file that is open to be read.
class Input {
 public:
  virtual ~Input() = default;

  /// Gives less than `length` only at the end.
  virtual std::string read_at(std::uint64_t offset, std::size_t length) const = 0;
  /// As it is now.
  virtual Stamp stamp() const = 0;
  /// Whether a program is known to have it open for writing.
  virtual bool has_writer() const = 0;
};

/// The folder that a file source empties, and all that the source needs of a file system. Failures are
/// std::system_error, with the true errno and without a file's name.
class Tray {
 public:
  virtual ~Tray() = default;

  /// The regular files for whose own name `wanted` holds, in no order. It may be cut short by `stop`.
  virtual std::vector<Listed> list(FunctionRef<bool(const std::string&)> wanted, const std::stop_token& stop) = 0;

  /// Gives nullptr if the file is no longer as it was listed.
  virtual std::unique_ptr<Input> open(const Listed& file) = 0;

  /// These do nothing, and return false, if the file is no longer as it was listed. They never replace a file.
  virtual bool archive(const Listed& file, const std::stop_token& stop) = 0;
  virtual bool reject(const Listed& file, std::string_view note, const std::stop_token& stop) = 0;
  virtual bool remove(const Listed& file) = 0;

  /// Makes all that those have done durable.
  virtual void sync() = 0;
};

}  // namespace levity::file
