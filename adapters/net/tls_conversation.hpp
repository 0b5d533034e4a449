#pragma once

#include <functional>
#include <memory>
#include <string>

#include "adapters/net/server.hpp"
#include "adapters/net/tls_session.hpp"

namespace levity::net {

struct TlsEvents {
  /// The handshake is done. Gives the conversation to hold inside TLS.
  std::function<std::unique_ptr<Conversation>(const TlsSession&)> established;
  /// Each side has taken the other's certificate.
  std::function<void()> accepted;
  /// In fixed wording. It is not called for a client that has sent nothing.
  std::function<void(const std::string& cause)> failed;
};

/// Does the handshake within the endpoint's connect_timeout, sends its greeting, and then stands between the
/// connection and the real conversation.
std::unique_ptr<Conversation> converse_in_tls(std::unique_ptr<TlsSession> session, const Endpoint& endpoint,
                                              TlsEvents events);

}  // namespace levity::net
