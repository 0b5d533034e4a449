#pragma once

#include <type_traits>
#include <utility>

namespace levity {

/// Puts a value in a place, and the old one back when it goes out of scope.
template <typename Type>
class Restore {
 public:
  Restore(Type& place, std::type_identity_t<Type> value)
      : place_(place), old_(std::exchange(place, std::move(value))) {}
  Restore(const Restore&) = delete;
  Restore& operator=(const Restore&) = delete;
  ~Restore() { place_ = std::move(old_); }

 private:
  Type& place_;
  Type old_;
};

}  // namespace levity
