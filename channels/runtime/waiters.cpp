#include "channels/runtime/waiters.hpp"

#include <fmt/format.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <utility>

namespace levity {

namespace asio = boost::asio;

/// Its timer belongs to the sources' thread, and ends the wait by expiring or by being cancelled.
struct Waiters::Waiter {
  Waiter(asio::io_context& io, MessageId first_id, AfterSteps handle)
      : timer(io), first(first_id), after(std::move(handle)), unsettled(after.awaited.size()) {}

  asio::steady_timer timer;
  MessageId first;
  AfterSteps after;
  std::size_t unsettled;
  Failures failures;
};

Waiters::Waiters(asio::io_context& io, const std::stop_token& stopping, Log log)
    : io_(io),
      stopping_(stopping),
      log_(std::move(log)),
      on_stop_(stopping, [this] { asio::post(io_, [this] { release_all(); }); }) {}

void Waiters::add(MessageId first, AfterSteps after) {
  const bool in_vain = after.awaited.empty() || stopping_.stop_requested();
  const auto waiter = std::make_shared<Waiter>(io_, first, std::move(after));
  waiter->timer.expires_after(in_vain ? Duration() : waiter->after.patience);
  waiter->timer.async_wait([this, waiter](const boost::system::error_code&) { answer(*waiter); });
  used_ = true;
  const std::lock_guard lock(mutex_);
  for (const auto& [index, code] : waiter->after.awaited) {
    waiting_.emplace(first + index, waiter);
  }
}

std::string Waiters::settle(MessageId id, const std::optional<Fault>& failure) {
  if (!used_) {
    return {};
  }
  const std::lock_guard lock(mutex_);
  auto entry = waiting_.extract(id);
  if (entry.empty()) {
    return {};
  }
  Waiter& waiter = *entry.mapped();
  std::string code;
  if (failure) {
    waiter.failures.emplace(id - waiter.first, *failure);
    code = waiter.after.awaited.at(id - waiter.first);
  }
  if (--waiter.unsettled == 0) {
    asio::post(io_, [settled = std::move(entry.mapped())] { settled->timer.cancel(); });
  }
  return code;
}

void Waiters::release_all() {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, waiter] : waiting_) {
    waiter->timer.cancel();
  }
}

void Waiters::answer(Waiter& waiter) {
  std::unique_lock lock(mutex_);
  std::optional<MessageId> first_late;
  for (const auto& [index, code] : waiter.after.awaited) {
    if (waiting_.erase(waiter.first + index) > 0 && !first_late) {
      first_late = waiter.first + index;
    }
  }
  lock.unlock();
  if (first_late) {
    const std::size_t more = waiter.unsettled - 1;
    log_.warn(fmt::format("accepted before the steps have run: message {}{}", *first_late,
                          more > 0 ? fmt::format(" and {} more", more) : ""));
  }
  waiter.after.reply(std::move(waiter.failures));
}

}  // namespace levity
