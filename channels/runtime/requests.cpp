#include "channels/runtime/requests.hpp"

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <utility>

namespace levity {

namespace asio = boost::asio;

bool is_request(const Received& message) {
  return std::ranges::find(message.meta, kRequestKey, &TextPairs::value_type::first) != message.meta.end();
}

bool awaits_answer(const Job& job) { return job.ticket.only == 0 && is_request(*job.message); }

Response refusal(Response::Kind kind, Fault fault) { return {.kind = kind, .fault = std::move(fault)}; }

/// Its timer and `respond` belong to the sources' thread.
struct Requests::Sender {
  Sender(asio::io_context& io, Deadline until, Respond answer)
      : timer(io, until), deadline(until), respond(std::move(answer)) {}

  void tell(MessageId id, Response response) {
    timer.cancel();
    response.id = id;
    std::exchange(respond, nullptr)(std::move(response));
  }

  asio::steady_timer timer;
  Deadline deadline;
  Respond respond;
  bool begun = false;
};

Requests::Requests(asio::io_context& io, const std::stop_token& stopping)
    : io_(io), stopping_(stopping), on_stop_(stopping, [this] { asio::post(io_, [this] { release_unbegun(); }); }) {}

void Requests::add(MessageId id, Deadline deadline, Respond respond) {
  const auto sender = std::make_shared<Sender>(io_, deadline, std::move(respond));
  sender->timer.async_wait([this, id](const boost::system::error_code& cancelled) {
    if (const Respond tell = cancelled ? nullptr : claim(id)) {
      tell(refusal(Response::Kind::kTimedOut, Fault("no answer within the reply's timeout")));
    }
  });
  {
    const std::lock_guard lock(mutex_);
    waiting_.emplace(id, sender);
  }
  if (stopping_.stop_requested()) {
    release_unbegun();
  }
}

std::optional<Deadline> Requests::begin(MessageId id) {
  const std::lock_guard lock(mutex_);
  const auto found = waiting_.find(id);
  if (found == waiting_.end()) {
    return std::nullopt;
  }
  found->second->begun = true;
  return found->second->deadline;
}

Requests::Respond Requests::claim(MessageId id) {
  const std::lock_guard lock(mutex_);
  auto entry = waiting_.extract(id);
  if (entry.empty()) {
    return nullptr;
  }
  return [this, id, sender = std::move(entry.mapped())](Response response) mutable {
    asio::post(io_, [id, sender = std::move(sender), response = std::move(response)]() mutable {
      sender->tell(id, std::move(response));
    });
  };
}

void Requests::release_unbegun() {
  const std::lock_guard lock(mutex_);
  std::erase_if(waiting_, [this](const auto& entry) {
    if (!entry.second->begun) {
      asio::post(io_, [entry] {
        entry.second->tell(entry.first, refusal(Response::Kind::kUnavailable, Fault("the engine is stopping")));
      });
    }
    return !entry.second->begun;
  });
}

}  // namespace levity
