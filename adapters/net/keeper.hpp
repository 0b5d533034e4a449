#pragma once

#include <boost/asio/steady_timer.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "engine/source.hpp"

namespace levity::net {

/// Stores messages whose senders cannot be told of a failure, and may have forgotten them. What cannot be stored is
/// held and tried again. A source's connections share one, so that their messages keep the order in which they came.
class Keeper {
 public:
  struct Parcel {
    /// Gives the messages to the intake. It is called for each try.
    std::function<void(Reply)> submit;
    /// Called once: when they are stored, or are lost because the engine is stopping. Until then their connection must
    /// submit and read no more, so that TCP holds the sender back.
    Reply settled;
    /// For the log.
    std::size_t messages = 0;
    std::string sender;
  };

  explicit Keeper(const SourceContext& context);

  void keep(Parcel parcel);
  /// From now on, each parcel has one more try.
  void stop();

 private:
  void submit(std::uint64_t turn, const Parcel& parcel);
  void retry_later();
  void retry_first();
  void settle(const Parcel& parcel, const Receipt& receipt) const;

  Log log_;
  boost::asio::steady_timer pause_;
  BackOff back_off_;
  /// By their turn. While there are any, the first is being tried again or waits for `pause_`.
  std::map<std::uint64_t, Parcel> held_;
  std::uint64_t turns_ = 0;
  bool stopping_ = false;
};

}  // namespace levity::net
