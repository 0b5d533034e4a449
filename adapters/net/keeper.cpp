#include "adapters/net/keeper.hpp"

#include <fmt/format.h>

#include <boost/asio/io_context.hpp>
#include <utility>

namespace levity::net {

Keeper::Keeper(const SourceContext& context) : log_(context.log), pause_(context.io) {}

void Keeper::keep(Parcel parcel) {
  if (held_.empty()) {
    submit(turns_++, parcel);
  } else {
    held_.emplace(turns_++, std::move(parcel));
  }
}

void Keeper::stop() {
  stopping_ = true;
  pause_.cancel();
}

void Keeper::submit(std::uint64_t turn, const Parcel& parcel) {
  parcel.submit([this, turn, parcel](const Receipt& receipt) {
    if (receipt.stored || stopping_) {
      settle(parcel, receipt);
      return;
    }
    if (held_.empty()) {
      log_.warn(fmt::format("waiting to store {} messages from {}: {}", parcel.messages, parcel.sender, receipt.cause));
      back_off_.reset();
      retry_later();
    }
    held_.emplace(turn, parcel);
  });
}

void Keeper::retry_later() {
  pause_.expires_after(back_off_.next());
  pause_.async_wait([this](const boost::system::error_code& /*cancelled*/) { retry_first(); });
}

void Keeper::retry_first() {
  const auto first = held_.begin();
  first->second.submit([this, first](const Receipt& receipt) {
    if (!receipt.stored && !stopping_) {
      retry_later();
      return;
    }
    if (receipt.stored) {
      log_.info("storing the messages that were waiting");
    }
    const auto tried = held_.extract(first);
    for (const auto& [turn, parcel] : std::exchange(held_, {})) {
      submit(turn, parcel);
    }
    settle(tried.mapped(), receipt);
  });
}

void Keeper::settle(const Parcel& parcel, const Receipt& receipt) const {
  if (!receipt.stored) {
    log_.error(fmt::format("{} messages from {} are lost, unless it sends them and those after them again: {}",
                           parcel.messages, parcel.sender, receipt.cause));
  }
  parcel.settled(receipt);
}

}  // namespace levity::net
