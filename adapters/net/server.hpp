#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "adapters/net/endpoint.hpp"
#include "engine/source.hpp"

namespace levity::net {

/// The protocol on one of a source's connections, with no socket in it. After each call of `received`, `silence` or
/// `ended`, the connection reads no more until the conversation has called `done` with what to send back.
class Conversation {
 public:
  using Done = std::function<void(std::string reply)>;

  virtual ~Conversation() = default;

  virtual void received(std::string_view bytes, Done done) = 0;

  /// Called before each read. Gives how long to wait before `silence` is called; between messages, nothing.
  virtual std::optional<Duration> begin_wait() = 0;
  virtual void silence(Done done) = 0;
  /// Why the connection must close, once it must. Until then it is empty.
  virtual std::string_view hopeless() const = 0;

  /// Asked once a reply is written. While it holds, the connection calls `go_on` for the next, and reads nothing.
  virtual bool owes_more() const = 0;
  virtual void go_on(Done done) = 0;

  /// The peer takes no replies, so none are sent from now on. What it sends is still read.
  virtual void unheard() = 0;

  /// No more bytes will come. `cause` is fixed wording, and kPeerClosed if the peer has closed in good order.
  virtual void ended(const std::string& cause, Done done) = 0;

  /// The bytes that it holds of an unfinished message.
  virtual std::size_t pending() const = 0;

  /// The engine is stopping, so whatever `done` waits for without a deadline must end.
  virtual void stopping() {}
  /// Whether the peer has yet to show who it is. At max_connections, those go first.
  virtual bool is_stranger() const { return false; }
  /// Asked after `ended`: whether to reset the connection, which is the only refusal that some protocols have.
  virtual bool resets() const { return false; }
};

struct ServerSettings {
  Endpoint endpoint;
  std::size_t max_connections = 0;
  std::optional<Duration> idle_timeout;

  static std::vector<OptionSpec> specs();
  static ServerSettings from(const Options& options);
};

/// Who is at the other end of a connection.
struct Peer {
  Address address;
  bool uses_tls = false;
  /// Of its certificate, if that was verified.
  std::string subject = {};

  /// Adds `peer`, and `subject` if there is one.
  void add_to(TextPairs& meta) const;
};

/// Called once for each connection, after the handshake if there is one.
using ConversationFactory = std::function<std::unique_ptr<Conversation>(const Peer& peer)>;

/// A source that accepts connections, or keeps one up, and holds a conversation on each.
std::unique_ptr<Source> make_server(ServerSettings settings, const SourceContext& context,
                                    ConversationFactory converse);

}  // namespace levity::net
