#pragma once

#include <cstddef>
#include <deque>
#include <functional>

#include "engine/support/bytes.hpp"

namespace levity {

/// Bounds the bytes that all connections together hold before they are stored. Used on the sources' thread only.
///
/// Over the limit, readers of large messages pause, except one at a time, so that some message always completes.
class Budget {
 public:
  static constexpr std::size_t kDefaultLimit = 128 * kMiB;
  /// A reader that holds less than this never pauses.
  static constexpr std::size_t kSmall = 64 * kKiB;

  /// One reader's share.
  class Claim {
   public:
    explicit Claim(Budget& budget) : budget_(budget) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { release(); }

    /// Says how much it holds now. Returns whether it may read on; if not, `resume` is called when it may.
    bool hold(std::size_t bytes, std::function<void()> resume);
    void release();

   private:
    friend class Budget;

    Budget& budget_;
    std::size_t held_ = 0;
    std::function<void()> resume_;
  };

  explicit Budget(std::size_t limit = kDefaultLimit) : limit_(limit) {}

 private:
  bool admit(Claim& claim);
  void wake();

  std::size_t limit_;
  std::size_t held_ = 0;
  const Claim* favoured_ = nullptr;
  std::deque<Claim*> paused_;
};

}  // namespace levity
