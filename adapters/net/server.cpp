#include "adapters/net/server.hpp"

#include <tuple>
#include <unordered_map>
#include <utility>

#include "adapters/net/connection.hpp"

namespace levity::net {
namespace {

class Server final : public Source {
 public:
  Server(ServerSettings settings, const SourceContext& context, ConversationFactory converse)
      : settings_(std::move(settings)),
        context_(context),
        converse_(std::move(converse)),
        acceptor_(context.io),
        pause_(context.io) {}

  void start() override {
    if (!settings_.endpoint.listens) {
      connect();
      return;
    }
    acceptor_ = listen_at(context_.io, settings_.endpoint.address);
    context_.log.info("listening on " + address_of(acceptor_.local_endpoint()).text());
    accept();
  }

  void stop() override {
    stopped_ = true;
    Error ignored;
    std::ignore = acceptor_.close(ignored);
    pause_.cancel();
    if (cancel_dial_) {
      cancel_dial_();
    }
    for (const auto& [key, connection] : connections_) {
      connection->finish("the engine is stopping");
    }
  }

 private:
  void accept() {
    acceptor_.async_accept(context_.io.get_executor(), [this](const Error& error, Socket socket) {
      if (stopped_) {
        return;
      }
      if (error) {
        try_again("cannot accept a connection: " + error.message());
        return;
      }
      back_off_.reset();
      waiting_for_.clear();
      tune(socket, settings_.endpoint);
      make_room();
      adopt(std::move(socket));
      accept();
    });
  }

  void connect() {
    cancel_dial_ = dial(context_.io, settings_.endpoint, [this](Socket socket, const std::string& failure) {
      if (!failure.empty()) {
        try_again(failure);
        return;
      }
      if (!std::exchange(waiting_for_, "").empty()) {
        context_.log.info("connected to " + settings_.endpoint.address.text());
      }
      adopt(std::move(socket));
    });
  }

  void try_again(const std::string& cause) {
    if (!cause.empty() && std::exchange(waiting_for_, cause) != cause) {
      context_.log.warn("waiting: " + cause);
    }
    pause_.expires_after(back_off_.next());
    pause_.async_wait([this](const Error& /*error*/) {
      if (!stopped_) {
        settings_.endpoint.listens ? accept() : connect();
      }
    });
  }

  /// A peer that lost its network leaves a connection that looks alive, so at the limit the idlest one goes.
  void make_room() {
    if (connections_.size() < settings_.max_connections) {
      return;
    }
    Connection* idlest = nullptr;
    std::size_t staying = 0;
    for (const auto& [key, connection] : connections_) {
      if (!connection->finishing()) {
        ++staying;
        idlest = idlest == nullptr || connection->last_heard() < idlest->last_heard() ? connection.get() : idlest;
      }
    }
    if (idlest != nullptr && staying >= settings_.max_connections) {
      idlest->finish("it was the idlest of max_connections");
    }
  }

  void adopt(Socket socket) {
    Error ignored;
    auto conversation = converse_({address_of(socket.remote_endpoint(ignored))});
    const auto closed = [this](Connection& connection) {
      if (connection.has_heard()) {
        back_off_.reset();
      }
      connections_.erase(&connection);
      if (!settings_.endpoint.listens && !stopped_) {
        try_again("");
      }
    };
    const auto connection =
        std::make_shared<Connection>(std::move(socket), std::move(conversation), settings_, context_.budget, closed);
    connections_.emplace(connection.get(), connection);
    connection->start();
  }

  ServerSettings settings_;
  SourceContext context_;
  ConversationFactory converse_;
  Acceptor acceptor_;
  asio::steady_timer pause_;
  BackOff back_off_;
  std::string waiting_for_;
  std::function<void()> cancel_dial_;
  std::unordered_map<const Connection*, std::shared_ptr<Connection>> connections_;
  bool stopped_ = false;
};

}  // namespace

void Peer::add_to(TextPairs& meta) const {
  meta.emplace_back("peer", address.text());
  if (!subject.empty()) {
    meta.emplace_back("subject", subject);
  }
}

std::vector<OptionSpec> ServerSettings::specs() {
  std::vector<OptionSpec> specs = Endpoint::specs();
  specs.push_back({"max_connections", OptionType::kCount,
                   "At this many, a new connection closes the one that has been idle longest.", "1000"});
  specs.push_back(
      {"idle_timeout", OptionType::kDuration, "Close a connection that is idle this long. By default it stays."});
  return specs;
}

ServerSettings ServerSettings::from(const Options& options) {
  if (options.get<std::size_t>("max_connections") == 0) {
    throw OptionFault("max_connections", "there must be room for one connection");
  }
  return {Endpoint::from(options), options.get<std::size_t>("max_connections"), options.find<Duration>("idle_timeout")};
}

std::unique_ptr<Source> make_server(ServerSettings settings, const SourceContext& context,
                                    ConversationFactory converse) {
  return std::make_unique<Server>(std::move(settings), context, std::move(converse));
}

}  // namespace levity::net
