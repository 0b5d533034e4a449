// Sends one request over and over on several connections to loopback, each waiting for its reply, and prints how many
// replies came in a second. It is one thread that parses nothing, so it costs less than any server.
//
//   levity-intake-load PORT CONNECTIONS SECONDS SUCCESS ENDING < REQUEST
//
// Each reply must hold SUCCESS, and is complete when it holds that and ends with ENDING.

#include <fmt/format.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Seconds = std::chrono::duration<double>;

struct Load {
  std::uint16_t port;
  std::size_t connections;
  Seconds duration;
  std::string success;
  std::string ending;
  std::string request;
};

void require(bool condition, const char* otherwise) {
  if (!condition) {
    throw std::runtime_error(otherwise);
  }
}

int connect_to(std::uint16_t port) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  const int socket = ::socket(AF_INET, SOCK_STREAM, 0);
  require(socket >= 0, "cannot make a socket");
  require(::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0, "cannot connect");
  return socket;
}

void send_request(int socket, const Load& load) {
  require(::send(socket, load.request.data(), load.request.size(), 0) == std::ssize(load.request), "cannot send");
}

/// Returns whether the reply is complete.
bool receive(int socket, std::string& reply, const Load& load) {
  static std::array<char, 4096> buffer;
  const ssize_t size = ::recv(socket, buffer.data(), buffer.size(), 0);
  require(size > 0, "a connection has closed");
  reply.append(buffer.data(), size);
  return reply.ends_with(load.ending) && reply.find(load.success) != std::string::npos;
}

double replies_per_second(const Load& load) {
  constexpr int kPatienceMs = 10'000;
  std::vector<pollfd> sockets(load.connections);
  std::vector<std::string> replies(load.connections);
  for (pollfd& socket : sockets) {
    socket = {connect_to(load.port), POLLIN, 0};
    send_request(socket.fd, load);
  }
  const auto start = std::chrono::steady_clock::now();
  Seconds elapsed{};
  double count = 0;
  for (; elapsed < load.duration; elapsed = std::chrono::steady_clock::now() - start) {
    require(::poll(sockets.data(), sockets.size(), kPatienceMs) > 0, "no good reply has come");
    for (std::size_t i = 0; i < sockets.size(); ++i) {
      if (sockets[i].revents != 0 && receive(sockets[i].fd, replies[i], load)) {
        ++count;
        replies[i].clear();
        send_request(sockets[i].fd, load);
      }
    }
  }
  return count / elapsed.count();
}

}  // namespace

int main(int count, char** arguments) try {
  require(count == 6, "usage: levity-intake-load PORT CONNECTIONS SECONDS SUCCESS ENDING < REQUEST");
  const Load load{static_cast<std::uint16_t>(std::stoi(arguments[1])),
                  std::stoul(arguments[2]),
                  Seconds(std::stod(arguments[3])),
                  arguments[4],
                  arguments[5],
                  {std::istreambuf_iterator<char>(std::cin), {}}};
  fmt::print("{:.0f}\n", replies_per_second(load));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
