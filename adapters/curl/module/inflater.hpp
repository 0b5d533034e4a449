#pragma once

#define ZLIB_CONST
#include <zlib.h>

#include <string_view>

#include "engine/support/function_ref.hpp"

namespace levity::curl {

/// Unpacks a body of gzip as it comes. libcurl could, but it takes one that stops halfway for whole.
class Inflater {
 public:
  Inflater();
  ~Inflater() { inflateEnd(&stream_); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  /// Stops and gives false if `take` does. Throws Failure.
  bool feed(std::string_view bytes, FunctionRef<bool(std::string_view)> take);

  /// Whether more must follow what has been fed.
  bool is_midway() const { return midway_; }

 private:
  z_stream stream_{};
  bool midway_ = false;
};

}  // namespace levity::curl
