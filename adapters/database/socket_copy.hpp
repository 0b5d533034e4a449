#pragma once

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

namespace levity::database {

/// A second descriptor for a client library's socket. The library closes its own when the connection fails, and that
/// number may then be another connection's.
class SocketCopy {
 public:
  explicit SocketCopy(int socket) : descriptor_(fcntl(socket, F_DUPFD_CLOEXEC, 0)) {
    // A firewall forgets a connection that lies idle in the pool. A local socket refuses these, and needs none.
    setsockopt(descriptor_, IPPROTO_TCP, TCP_KEEPIDLE, &kIdleSeconds, sizeof(kIdleSeconds));
    setsockopt(descriptor_, IPPROTO_TCP, TCP_KEEPINTVL, &kProbeSeconds, sizeof(kProbeSeconds));
  }
  SocketCopy(const SocketCopy&) = delete;
  SocketCopy& operator=(const SocketCopy&) = delete;
  ~SocketCopy() { close(descriptor_); }

  /// Ends the library's wait, from any thread.
  void shut() const { shutdown(descriptor_, SHUT_RDWR); }

 private:
  static constexpr int kIdleSeconds = 60;
  static constexpr int kProbeSeconds = 10;

  int descriptor_;
};

}  // namespace levity::database
