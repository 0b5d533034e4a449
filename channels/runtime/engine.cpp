#include "channels/runtime/engine.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "channels/runtime/channel.hpp"
#include "channels/runtime/holdings.hpp"
#include "channels/runtime/queue_plan.hpp"
#include "channels/runtime/switchboard.hpp"
#include "engine/store/sqlite_store.hpp"

namespace levity {
namespace {

namespace asio = boost::asio;

constexpr Duration kLastWait{2000};
/// For the last commit and the checkpoint.
constexpr Duration kClosingWait{20'000};

}  // namespace

struct Engine::Parts {
  Parts(Configuration loaded, const Clock& clock, const Log& log)
      : configuration(std::move(loaded)),
        store(sqlite::open_store({configuration.data, configuration.environment, configuration.disk_reserve, clock,
                                  log.about("store"),
                                  [this](std::function<void()> work) { asio::post(io, std::move(work)); }})),
        services{*store, clock, log, stopping.get_token(), abandon.get_token(), configuration.data, switchboard} {}

  void open_source(const ChannelDefinition& definition, Channel& channel) {
    try {
      sources.push_back(definition.source.open({io, channel, budget, definition.format, definition.charsets,
                                                services.clock, services.log.about(definition.name), definition.zone,
                                                services.stopping, services.abandon}));
      sources.back()->start();
    } catch (Fault& fault) {
      fault.locate(definition.name);
      throw;
    }
  }

  void request_stop() {
    if (!stopping.request_stop()) {
      return;
    }
    asio::post(io, [this] {
      for (const auto& source : sources) {
        source->stop();
      }
      busy.reset();
    });
  }

  bool await_threads() {
    if (crew.finish_within(configuration.stop_timeout)) {
      return true;
    }
    services.log.warn(
        "stop_timeout has passed; a queued message whose reply is still awaited is sent again at the next start");
    abandon.request_stop();
    return crew.finish_within(kLastWait);
  }

  /// On a thread of its own, because a disk can hang.
  bool close_store() {
    if (!store) {
      return true;
    }
    try {
      crew.start("closing", [this] { store.reset(); });
    } catch (const std::system_error&) {
      store.reset();
    }
    return crew.finish_within(kClosingWait);
  }

  Configuration configuration;
  Budget budget;
  asio::io_context io{1};
  asio::executor_work_guard<asio::io_context::executor_type> busy{io.get_executor()};
  std::stop_source stopping;
  std::stop_source abandon;
  std::unique_ptr<Store> store;
  Switchboard switchboard{io};
  Services services;
  std::deque<Channel> channels;
  std::vector<std::unique_ptr<Source>> sources;
  Crew crew;
};

Engine::Engine(Configuration configuration, const Clock& clock, const Log& log)
    : parts_(std::make_unique<Parts>(std::move(configuration), clock, log)) {
  Parts& parts = *parts_;
  Switchboard::check(parts.configuration);
  check_holdings(parts.configuration, parts.store->queues(), log);
  const auto queues = plan_queues(parts.configuration, *parts.store);
  for (const ChannelDefinition& definition : parts.configuration.channels) {
    if (definition.enabled) {
      Channel& channel = parts.channels.emplace_back(parts.services, parts.io, definition, queues);
      parts.switchboard.connect(definition, channel);
      parts.open_source(definition, channel);
    }
  }
  try {
    for (Channel& channel : parts.channels) {
      channel.start(parts.crew);
    }
    parts.crew.start("sources", [&parts] { parts.io.run(); });
  } catch (const std::system_error& error) {
    stop();
    throw Fault("cannot start a thread for each lane", error.what());
  }
}

Engine::~Engine() {
  try {
    stop();
  } catch (const std::exception&) {
    std::terminate();  // Its threads would go on using what is about to be freed.
  }
}

bool Engine::stop() {
  parts_->request_stop();
  return parts_->await_threads() && parts_->close_store();
}

}  // namespace levity
