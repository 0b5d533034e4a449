#include "adapters/curl/module/inflater.hpp"

#include <array>
#include <new>

#include "adapters/curl/library.hpp"
#include "engine/support/bytes.hpp"

namespace levity::curl {

Inflater::Inflater() {
  constexpr int kGzipOnly = 16;
  if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) {
    throw std::bad_alloc();
  }
}

bool Inflater::feed(std::string_view bytes, FunctionRef<bool(std::string_view)> take) {
  std::array<char, 16 * kKiB> room{};
  stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream_.avail_in = static_cast<uInt>(bytes.size());
  while (stream_.avail_in > 0 || (midway_ && stream_.avail_out == 0)) {
    stream_.next_out = reinterpret_cast<Bytef*>(room.data());
    stream_.avail_out = room.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      throw Failure(Failure::Kind::kClosed, "the response's gzip is damaged");
    }
    midway_ = result != Z_STREAM_END;
    if (!midway_) {
      inflateReset(&stream_);  // Another member may follow.
    }
    if (!take({room.data(), room.size() - stream_.avail_out})) {
      midway_ = false;
      return false;
    }
  }
  return true;
}

}  // namespace levity::curl
