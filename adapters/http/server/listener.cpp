#include "adapters/http/server/listener.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <map>
#include <optional>
#include <utility>

#include "adapters/http/server/conversation.hpp"

namespace levity::http::server {
namespace {

namespace asio = boost::asio;

std::string first_difference(const std::vector<OptionSpec>& specs, const Options& one, const Options& other);

bool same_value(const OptionSpec& spec, const Options& one, const Options& other) {
  const auto same = [&]<typename Type>() { return one.get<Type>(spec.name) == other.get<Type>(spec.name); };
  switch (spec.type) {
    case OptionType::kText:
    case OptionType::kChoice:
      return same.operator()<std::string>();
    case OptionType::kTexts:
      return std::ranges::is_permutation(one.get<std::vector<std::string>>(spec.name),
                                         other.get<std::vector<std::string>>(spec.name));
    case OptionType::kBoolean:
      return same.operator()<bool>();
    case OptionType::kCount:
    case OptionType::kSize:
      return same.operator()<std::size_t>();
    case OptionType::kDuration:
      return same.operator()<Duration>();
    case OptionType::kAddress:
      return one.get<Address>(spec.name).text() == other.get<Address>(spec.name).text();
    case OptionType::kFile:
      return one.get<LoadedFile>(spec.name).content == other.get<LoadedFile>(spec.name).content;
    case OptionType::kObject:
      return first_difference(spec.members, one.get<Options>(spec.name), other.get<Options>(spec.name)).empty();
    default:
      return false;
  }
}

/// The name of the first option in which they differ, if any.
std::string first_difference(const std::vector<OptionSpec>& specs, const Options& one, const Options& other) {
  const auto found = std::ranges::find_if(specs, [&](const OptionSpec& spec) {
    return one.has(spec.name) != other.has(spec.name) || (one.has(spec.name) && !same_value(spec, one, other));
  });
  return found == specs.end() ? "" : found->name;
}

/// One port, and the channels on it.
class Listener {
 public:
  /// It uses the context's `io`, budget, clock and log, and nothing that goes with the channel.
  Listener(const ListenerSettings& settings, const SourceContext& context)
      : options_(settings.options),
        io_(context.io),
        site_{settings.read_timeout,
              std::bind_front(&Listener::offload, this),
              context.clock,
              {context.log, context.clock}},
        server_(net::make_server(settings.server, context, [this](const net::Peer& peer) {
          Client client{peer.address, {}};
          peer.add_to(client.meta);
          return make_conversation(site_, std::move(client));
        })) {
    server_->start();
  }

  void add(const std::shared_ptr<Route>& route, const ListenerSettings& settings) {
    if (const std::string name = first_difference(ListenerSettings::specs(), options_, settings.options);
        !name.empty()) {
      throw Fault(fmt::format("another channel listens on {} with a different `{}`",
                              settings.server.endpoint.address.text(), name),
                  "channels that share a port must agree on its options");
    }
    site_.router.add(route);
  }

  void stop(Route& route) {
    route.stopped = true;
    if (stopped()) {
      server_->stop();
    }
  }

  void remove(const std::shared_ptr<Route>& route) { site_.router.remove(route); }
  bool stopped() const { return site_.router.all_stopped(); }

 private:
  void offload(std::function<void()> work, std::function<void()> then) {
    if (!parser_) {
      parser_.emplace(1);
    }
    asio::post(*parser_, [busy = asio::make_work_guard(io_), work = std::move(work), then = std::move(then)]() mutable {
      work();
      asio::post(busy.get_executor(), std::exchange(then, nullptr));
    });
  }

  Options options_;
  asio::io_context& io_;
  Site site_;
  std::unique_ptr<Source> server_;
  /// A thread for large bodies, from when the first one comes.
  std::optional<asio::thread_pool> parser_;
};

/// The listeners of one `io`, by address.
class Listeners final : public asio::execution_context::service {
 public:
  using key_type = Listeners;

  explicit Listeners(asio::execution_context& owner) : service(owner) {}

  std::map<std::string, std::weak_ptr<Listener>> by_address;

 private:
  void shutdown() override {}
};

class HttpSource final : public Source {
 public:
  HttpSource(ListenerSettings settings, const RouteSettings& route, const SourceContext& context)
      : settings_(std::move(settings)), route_(std::make_shared<Route>(Route{route, context})) {}

  ~HttpSource() override {
    if (listener_) {
      listener_->remove(route_);
    }
  }

  void start() override {
    const SourceContext& context = route_->context;
    const Address& address = settings_.server.endpoint.address;
    asio::execution_context& owner = context.io;
    std::weak_ptr<Listener>& known = asio::use_service<Listeners>(owner).by_address[address.text()];
    std::shared_ptr<Listener> listener = known.lock();
    const bool joins = listener && !listener->stopped() && address.port != 0;
    if (!joins) {
      known = listener = std::make_shared<Listener>(settings_, context);
    }
    listener->add(route_, settings_);
    listener_ = std::move(listener);
    if (joins) {
      context.log.info("listening on " + address.text());
    }
  }

  void stop() override {
    if (listener_) {
      listener_->stop(*route_);
    }
  }

 private:
  ListenerSettings settings_;
  std::shared_ptr<Route> route_;
  std::shared_ptr<Listener> listener_;
};

}  // namespace

std::vector<OptionSpec> ListenerSettings::specs() {
  std::vector<OptionSpec> specs = net::ServerSettings::specs();
  std::erase_if(specs, [](const OptionSpec& spec) { return spec.name == "connect" || spec.name == "greeting"; });
  for (OptionSpec& spec : specs) {
    if (spec.name == "listen") {
      spec.help = "The address to listen on. Channels can share one, each with its own `path` or `methods`.";
      spec.required = true;
    } else if (spec.name == "idle_timeout") {
      spec.help = "Close a connection that has no request for this long.";
      spec.fallback = "2m";
    } else if (spec.name == "connect_timeout") {
      spec.help = "For the handshake of TLS.";
    } else if (spec.name == "write_timeout") {
      spec.help = "Close a connection whose client takes no bytes of its reply for this long.";
    }
  }
  specs.push_back({"read_timeout", OptionType::kDuration,
                   "How long a request may take to arrive. Each 4 KiB of its body wins back a second.", "30s"});
  return specs;
}

ListenerSettings ListenerSettings::from(const Options& options) {
  if (options.get<Duration>("read_timeout") <= Duration()) {
    throw OptionFault("read_timeout", "a request needs some time to arrive");
  }
  return {net::ServerSettings::from(options), options.get<Duration>("read_timeout"), options};
}

std::unique_ptr<Source> make_source(const ListenerSettings& listener, const RouteSettings& route,
                                    const SourceContext& context) {
  return std::make_unique<HttpSource>(listener, route, context);
}

}  // namespace levity::http::server
