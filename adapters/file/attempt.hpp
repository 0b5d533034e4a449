#pragma once

#include <string>

#include "engine/destination.hpp"
#include "engine/fault.hpp"

namespace levity::file {

/// The most messages that share one sync.
constexpr std::size_t kMostAtOnce = 512;

/// A Fault with its code for `on_reply`.
class Refusal : public Fault {
 public:
  Refusal(const char* code, const Fault& fault) : Fault(fault), code_(code) {}
  const char* code() const { return code_; }

 private:
  const char* code_;
};

/// Runs `work`, and gives a Fault of it this code.
template <typename Work>
auto refusing(const char* code, Work work) {
  try {
    return work();
  } catch (const Fault& fault) {
    throw Refusal(code, fault);
  }
}

/// What `work` reports, or else a report of the Fault or std::system_error that it throws. A Fault with no code of its
/// own has `name`. `place` is read afterwards, and is the detail of a report that has no other.
Report attempt(const std::string& place, FunctionRef<Report()> work);

}  // namespace levity::file
