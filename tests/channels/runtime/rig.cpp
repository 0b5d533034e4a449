#include "tests/channels/runtime/rig.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <future>
#include <thread>

#include "engine/store/database.hpp"
#include "engine/store/schema.hpp"
#include "engine/store/sqlite_store.hpp"

namespace levity::test {
namespace {

constexpr std::string_view kBeforeId = "MSH|^~\\&|||||||ORU^R01|";
constexpr std::string_view kBeforeValue = "OBX|1||||";

std::string label_of(const std::string& content) {
  std::string label = content.substr(kBeforeId.size(), content.find('|', kBeforeId.size()) - kBeforeId.size());
  for (auto at = content.find(kBeforeValue); at != std::string::npos; at = content.find(kBeforeValue, at + 1)) {
    label += content.at(at + kBeforeValue.size());
  }
  return label;
}

Log no_log() {
  return Log([](Log::Level, const std::string&) {});
}

class CallingStep final : public Step {
 public:
  explicit CallingStep(std::function<void(const std::string&)> visit) : visit_(std::move(visit)) {}

  void apply(const Context& context, Emit emit) const override {
    visit_(label_of(*context.message.document->bytes()));
    emit(context.message);
  }

 private:
  std::function<void(const std::string&)> visit_;
};

class IdleSource final : public Source {
 public:
  void start() override {}
  void stop() override {}
};

class FakeDestination final : public Destination {
 public:
  explicit FakeDestination(FakeReceiver& receiver) : receiver_(receiver) {}

  std::size_t batch_size() const override { return receiver_.batch_size; }
  std::vector<Report> deliver(std::span<const Outgoing> batch) override { return receiver_.deliver(batch); }

 private:
  FakeReceiver& receiver_;
};

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  using namespace std::chrono;
  const auto deadline = steady_clock::now() + 60s;
  while (!condition()) {
    if (steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

Steps::Entry step_calling(std::function<void(const std::string&)> visit) {
  return {std::make_shared<CallingStep>(std::move(visit)), std::nullopt, "test step"};
}

std::vector<Report> FakeReceiver::deliver(std::span<const Outgoing> batch) {
  const std::lock_guard lock(mutex_);
  batch_sizes_.push_back(batch.size());
  std::vector<Report> reports;
  for (const Outgoing& message : batch) {
    const std::string label = label_of(*message.content);
    reports.push_back({answer ? answer(label) : Report::Kind::kDelivered});
    if (reports.back().kind != Report::Kind::kDelivered) {
      break;
    }
    taken_.push_back(label);
  }
  return reports;
}

Labels FakeReceiver::taken() const {
  const std::lock_guard lock(mutex_);
  return taken_;
}

std::vector<std::size_t> FakeReceiver::batch_sizes() const {
  const std::lock_guard lock(mutex_);
  return batch_sizes_;
}

Configuration Rig::configure() {
  std::string yaml = channel + "\ndestinations:\n";
  for (const auto& [name, options] : destinations) {
    yaml += fmt::format("  {}: {{file: {{path: '${{meta.id}}'}}, {}}}\n", name, options);
  }
  project_.channel(yaml);
  Configuration configuration = project_.load();
  configuration.disk_reserve = 0;
  ChannelDefinition& definition = configuration.channels.front();
  definition.source.open = [this](const SourceContext& context) {
    io_ = &context.io;
    intake_ = &context.intake;
    return std::make_unique<IdleSource>();
  };
  for (DestinationDefinition& destination : definition.destinations) {
    destination.factory.open = [fake = &receiver(destination.name)](const DestinationContext&) {
      return std::make_unique<FakeDestination>(*fake);
    };
  }
  if (adjust) {
    adjust(configuration);
  }
  return configuration;
}

void Rig::start() {
  ASSERT_TRUE(stop());
  engine_ = std::make_unique<Engine>(configure(), system_time, no_log());
}

bool Rig::stop() {
  if (engine_ && !engine_->stop()) {
    return false;
  }
  engine_.reset();
  return true;
}

void Rig::send(int id, std::string_view values, std::size_t padding) {
  std::string content = fmt::format("{}{}|P|2.5\rZPD|{}\r", kBeforeId, id, std::string(padding, '.'));
  for (const char value : values) {
    content += fmt::format("{}{}\r", kBeforeValue, value);
  }
  const auto stored = std::make_shared<std::promise<bool>>();
  auto answer = stored->get_future();
  boost::asio::post(*io_, [intake = intake_, bytes = share(std::move(content)), stored] {
    intake->submit({{bytes}}, [stored](const Receipt& receipt) { stored->set_value(receipt.stored); });
  });
  EXPECT_TRUE(answer.get());
  ++sent_;
}

bool Rig::drains() const {
  return eventually([this] {
    return query("SELECT count(*) FROM message WHERE NOT EXISTS (SELECT 1 FROM ticket)").front() ==
           std::to_string(sent_);
  });
}

std::vector<std::string> Rig::query(const char* sql) const {
  sqlite::Database database(project_.path() / "data" / sqlite::kDatabaseFile, sqlite::Database::Access::kRead);
  std::vector<std::string> rows;
  for (sqlite::Query row = database.query(sql); row.next();) {
    rows.push_back(row.text(0));
  }
  return rows;
}

void Rig::retry_all() {
  ASSERT_TRUE(stop());
  const auto store = sqlite::open_store({project_.path() / "data", {}, {}, system_time, no_log(), {}});
  for (const Queue& queue : store->queues()) {
    store->retry_set_aside(queue);
  }
}

}  // namespace levity::test
