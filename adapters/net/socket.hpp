#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <string>

#include "adapters/net/complaints.hpp"
#include "adapters/net/endpoint.hpp"

namespace levity::net {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
/// With the executor's type spelled out, Asio does not erase it for each operation.
using Socket = Tcp::socket::rebind_executor<asio::io_context::executor_type>::other;
using Acceptor = Tcp::acceptor::rebind_executor<asio::io_context::executor_type>::other;
using Error = boost::system::error_code;

inline bool is_failure(const Error& error) { return error && error != asio::error::would_block; }

/// Throws Fault.
Acceptor listen_at(asio::io_context& io, const Address& address);

/// Makes a new connection non-blocking and prompt, and has TCP notice when its peer is gone.
void tune(Socket& socket, const Endpoint& endpoint);

/// Tunes an accepted connection, or resets it and complains if `allow` leaves out its host. Returns which.
bool let_in(Socket& socket, const std::string& host, const Endpoint& endpoint, Complaints& complaints);

/// Whether a close is a reset, even the one that the system makes when the process is killed.
void reset_on_close(Socket& socket, bool reset);
void close(Socket& socket);

/// Whether the peer has closed or reset it, whatever is left to read.
bool has_hung_up(Socket& socket);

Address address_of(const Tcp::endpoint& endpoint);

/// How a connection ended, in fixed wording. A close and a reset are different things to whoever reads the log.
std::string describe_end(const Error& error);

/// One attempt to resolve and connect. `done` is called once, with a tuned socket or with the cause, unless the
/// function that this returns is called first to cancel it.
using Dialled = std::function<void(Socket socket, const std::string& failure)>;
std::function<void()> dial(asio::io_context& io, const Endpoint& endpoint, Dialled done);

}  // namespace levity::net
