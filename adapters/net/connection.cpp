#include "adapters/net/connection.hpp"

#include <boost/asio/post.hpp>
#include <tuple>
#include <utility>

namespace levity::net {
namespace {

/// Once a connection is to close: how long it reads on, and how long the peer may take over each reply.
constexpr Duration kDraining{1000};
/// How long it reads on if there are no replies, and what it leaves unread is lost.
constexpr Duration kDrainingOneWay{5000};
/// How long it then waits for the peer to close.
constexpr Duration kLingering{250};

}  // namespace

Connection::Connection(Socket socket, std::unique_ptr<Conversation> conversation, const ServerSettings& settings,
                       Budget& budget, std::function<void(Connection&)> closed)
    : socket_(std::move(socket)),
      timer_(socket_.get_executor()),
      conversation_(std::move(conversation)),
      settings_(settings),
      claim_(budget),
      closed_(std::move(closed)),
      buffer_(std::make_unique_for_overwrite<decltype(buffer_)::element_type>()),
      last_heard_(after({})) {}

void Connection::start(std::string greeting) { then_write()(std::move(greeting)); }

void Connection::stop() {
  conversation_->stopping();
  finish(std::string(kEngineStopping));
}

void Connection::finish(std::string cause) {
  if (finishing()) {
    return;
  }
  end_cause_ = std::move(cause);
  write_by_ = after(kDraining);
  drain_by_ = settings_.endpoint.one_way ? after(kDrainingOneWay) : write_by_;
  if (hangs_up_first()) {
    stop_writing();
  }
  if (std::exchange(paused_, false)) {
    claim_.release();
    end();
  } else if (reading_ || armed_) {
    cancel_at(reading_ ? after({}) : write_by_);
  }
}

void Connection::cancel_at(Deadline deadline) {
  armed_ = true;
  timer_.expires_at(deadline);
  timer_.async_wait([self = shared_from_this(), wait = wait_](const Error& error) {
    if (Error ignored; !error && wait == self->wait_) {
      std::ignore = self->socket_.cancel(ignored);
    }
  });
}

void Connection::disarm() {
  ++wait_;
  if (std::exchange(armed_, false)) {
    timer_.cancel();
  }
}

void Connection::read() {
  if (const std::string_view cause = conversation_->hopeless(); !cause.empty()) {
    end_cause_ = cause;
    end();
    return;
  }
  if (finishing() && !drains()) {
    end();
    return;
  }
  if (!claim_.hold(conversation_->pending(), [this] { resume(); })) {
    pause();
    return;
  }
  const auto patience = conversation_->begin_wait();
  idle_ = !patience;
  if (finishing()) {
    cancel_at(after(kLingering));
  } else if (const auto limit = patience ? patience : settings_.idle_timeout) {
    cancel_at(after(*limit));
  }
  fell_silent_ = finishing();
  reading_ = true;
  socket_.async_read_some(asio::buffer(*buffer_), [self = shared_from_this()](const Error& error, std::size_t size) {
    self->on_read(error, size);
  });
}

/// With no replies, whatever TCP has taken counts as delivered. So that must be read, up to the last moment.
bool Connection::drains() {
  Error ignored;
  return after({}) < drain_by_ &&
         (socket_.available(ignored) > 0 || has_hung_up(socket_) || (hangs_up_first() && !fell_silent_));
}

void Connection::pause() {
  if (finishing()) {
    claim_.release();
    end();
    return;
  }
  paused_ = true;
}

void Connection::resume() {
  paused_ = false;
  asio::post(socket_.get_executor(), [self = shared_from_this()] { self->read(); });
}

void Connection::on_read(const Error& error, std::size_t size) {
  reading_ = false;
  disarm();
  if (!error) {
    last_heard_ = after({});
    has_heard_ = true;
    fell_silent_ = false;
    conversation_->received({buffer_->data(), size}, then_write());
  } else if (error != asio::error::operation_aborted) {
    end_cause_ = describe_end(error);
    end();
  } else if (finishing()) {
    read();
  } else {
    on_silence();
  }
}

void Connection::on_silence() {
  if (idle_) {
    end_cause_ = "it was idle for idle_timeout";
    end();
    return;
  }
  conversation_->silence(then_write());
}

void Connection::end() {
  ended_ = true;
  if (Error ignored; settings_.endpoint.one_way && socket_.available(ignored) > 0) {
    end_cause_ += ", and what had come and was not read yet is dropped";
  }
  conversation_->ended(end_cause_, then_write());
}

Conversation::Done Connection::then_write() {
  return [self = shared_from_this()](std::string reply) {
    self->reply_ = std::move(reply);
    if (self->finishing()) {
      self->write_by_ = after(kDraining);
    }
    self->write(0);
  };
}

void Connection::write(std::size_t offset) {
  Error error;
  while (offset < reply_.size() && !error && !broken_) {
    offset += socket_.write_some(asio::buffer(reply_) + offset, error);
  }
  if (error == asio::error::would_block) {
    await_room(offset);
    return;
  }
  std::string().swap(reply_);
  // After a failed write, what the peer had sent can still be read; the read reports how it ended.
  broken_ = broken_ || error;
  if (conversation_->owes_more()) {
    conversation_->go_on(then_write());
  } else if (ended_) {
    linger();
  } else {
    read();
  }
}

void Connection::await_room(std::size_t offset) {
  cancel_at(finishing() ? write_by_ : after(settings_.endpoint.write_timeout));
  socket_.async_wait(Socket::wait_write, [self = shared_from_this(), offset](const Error& error) {
    self->disarm();
    if (error) {
      self->stop_writing();
    }
    self->write(offset);
  });
}

/// Closing would discard messages on their way here, which a sender that ignores replies never sends again.
/// A sender that does read them finds that they end, and connects anew.
void Connection::stop_writing() {
  broken_ = true;
  Error ignored;
  std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
  if (!finishing()) {
    conversation_->unheard();
  }
}

/// Closing with unread bytes resets the connection, and the peer might then never see its last replies.
void Connection::linger() {
  claim_.release();
  const bool resets = conversation_->resets();
  if (resets || settings_.endpoint.ends_by_close) {
    reset_on_close(socket_, resets);
  }
  if (resets || settings_.endpoint.one_way) {
    close(socket_);  // What TCP takes and nobody reads would count as delivered.
  }
  Error ignored;
  std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
  drain_by_ = after(kLingering);
  cancel_at(drain_by_);
  discard();
}

void Connection::discard() {
  socket_.async_read_some(asio::buffer(*buffer_), [self = shared_from_this()](const Error& error, std::size_t) {
    if (!error && after({}) < self->drain_by_) {
      self->discard();
      return;
    }
    self->disarm();
    close(self->socket_);
    self->closed_(*self);
  });
}

}  // namespace levity::net
