#include "adapters/net/server.hpp"

#include <tuple>
#include <unordered_map>
#include <utility>

#include "adapters/net/connection.hpp"
#include "adapters/net/tls_conversation.hpp"

namespace levity::net {
namespace {

class Server final : public Source {
 public:
  Server(ServerSettings settings, const SourceContext& context, ConversationFactory converse)
      : settings_(std::move(settings)),
        context_(context),
        converse_(std::move(converse)),
        acceptor_(context.io),
        pause_(context.io),
        refresh_(context.io),
        complaints_(context.log, context.clock) {}

  void start() override {
    if (!settings_.endpoint.listens) {
      connect();
    } else {
      acceptor_ = listen_at(context_.io, settings_.endpoint.address);
      context_.log.info("listening on " + address_of(acceptor_.local_endpoint()).text());
      accept();
    }
    if (settings_.endpoint.tls) {
      keep_fresh(tls_.emplace(*settings_.endpoint.tls, context_.log, context_.clock));
    }
  }

  void stop() override {
    if (settings_.endpoint.one_way && acceptor_.is_open()) {
      accept_backlog();
    }
    stopped_ = true;
    Error ignored;
    std::ignore = acceptor_.close(ignored);
    pause_.cancel();
    refresh_.cancel();
    if (cancel_dial_) {
      cancel_dial_();
    }
    for (const auto& [key, connection] : connections_) {
      connection->stop();
    }
  }

 private:
  void keep_fresh(TlsContext& tls) {
    refresh_.expires_after(TlsContext::kRefresh);
    refresh_.async_wait([this, &tls](const Error& error) {
      if (!error && !stopped_) {
        tls.refresh();
        keep_fresh(tls);
      }
    });
  }

  void accept() {
    acceptor_.async_accept(context_.io.get_executor(), accepted_, [this](const Error& error, Socket socket) {
      if (!error && (!stopped_ || settings_.endpoint.one_way)) {
        welcome(std::move(socket), accepted_);
      }
      if (stopped_) {
        return;
      }
      if (error) {
        try_again("cannot accept a connection: " + error.message());
        return;
      }
      back_off_.reset();
      waiting_for_.clear();
      accept();
    });
  }

  /// TCP takes bytes on a connection before it is accepted, and without replies its sender counts those as delivered.
  void accept_backlog() {
    Error error;
    std::ignore = acceptor_.non_blocking(true, error);
    for (int count = 0; count < SOMAXCONN; ++count) {
      Socket socket(context_.io);
      Tcp::endpoint from;
      if (acceptor_.accept(socket, from, error)) {
        return;
      }
      welcome(std::move(socket), from);
    }
  }

  void welcome(Socket socket, const Tcp::endpoint& from) {
    if (const Address peer = address_of(from); let_in(socket, peer.host, settings_.endpoint, complaints_)) {
      make_room();
      adopt(std::move(socket), peer);
    }
  }

  void connect() {
    cancel_dial_ = dial(context_.io, settings_.endpoint, [this](Socket socket, const std::string& failure) {
      if (!failure.empty()) {
        try_again(failure);
        return;
      }
      if (!tls_) {
        note_connected();
      }
      Error ignored;
      const Address peer = address_of(socket.remote_endpoint(ignored));
      adopt(std::move(socket), peer);
    });
  }

  void note_connected() {
    if (!settings_.endpoint.listens && !std::exchange(waiting_for_, "").empty()) {
      context_.log.info("connected to " + settings_.endpoint.address.text());
    }
  }

  void note_tls_failure(const Address& peer, const std::string& cause) {
    if (settings_.endpoint.listens) {
      complaints_.warn(describe_tls_failure(peer.host, cause));
    } else {
      tls_failure_ = describe_tls_failure(settings_.endpoint.address.text(), cause);
    }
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
    const auto rank = [](const Connection& each) { return std::pair(!each.is_stranger(), each.last_heard()); };
    Connection* idlest = nullptr;
    std::size_t staying = 0;
    for (const auto& [key, connection] : connections_) {
      if (!connection->finishing()) {
        ++staying;
        idlest = idlest == nullptr || rank(*connection) < rank(*idlest) ? connection.get() : idlest;
      }
    }
    if (idlest != nullptr && staying >= settings_.max_connections) {
      idlest->finish("it was the idlest of max_connections");
    }
  }

  /// Gives nothing if TLS cannot begin.
  std::unique_ptr<Conversation> secure(TlsContext& tls, const Address& peer) {
    TlsEvents events{
        [this, &tls, peer](const TlsSession& session) { return converse_({peer, true, tls.identify(session)}); },
        [this] { note_connected(); }, [this, peer](const std::string& cause) { note_tls_failure(peer, cause); }};
    try {
      return converse_in_tls(tls.begin(settings_.endpoint.address.host), settings_.endpoint, std::move(events));
    } catch (const Fault& fault) {
      note_tls_failure(peer, fault.cause());
      return nullptr;
    }
  }

  void dial_again() {
    if (!settings_.endpoint.listens && !stopped_) {
      try_again(std::exchange(tls_failure_, ""));
    }
  }

  void adopt(Socket socket, const Address& peer) {
    auto conversation = tls_ ? secure(*tls_, peer) : converse_({peer});
    if (!conversation) {
      dial_again();
      return;
    }
    const auto closed = [this](Connection& connection) {
      if (connection.has_heard() && tls_failure_.empty()) {
        back_off_.reset();
      }
      connections_.erase(&connection);
      dial_again();
    };
    const auto connection =
        std::make_shared<Connection>(std::move(socket), std::move(conversation), settings_, context_.budget, closed);
    connections_.emplace(connection.get(), connection);
    connection->start(tls_ ? "" : settings_.endpoint.greeting);
    if (stopped_) {
      connection->stop();
    }
  }

  ServerSettings settings_;
  SourceContext context_;
  ConversationFactory converse_;
  Acceptor acceptor_;
  Tcp::endpoint accepted_;
  asio::steady_timer pause_;
  asio::steady_timer refresh_;
  Complaints complaints_;
  std::optional<TlsContext> tls_;
  /// Of the connection that was dialled last.
  std::string tls_failure_;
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
