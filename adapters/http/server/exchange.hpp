#pragma once

#include <functional>
#include <string>

#include "adapters/http/server/route.hpp"

namespace levity::http::server {

/// Runs `work` on another thread, and after it `then` on the sources' thread.
using Offload = std::function<void(std::function<void()> work, std::function<void()> then)>;

/// A request that has arrived in full.
struct Request {
  const Head& head;
  const Client& client;
  Admission admission;
  std::string body;
};

/// Gives a request to its channel. `done` is called once, on the sources' thread, and never from inside this function.
/// The request's head and client must last until then.
void hand_over(Request request, const Offload& offload, std::function<void(HttpReply)> done);

}  // namespace levity::http::server
