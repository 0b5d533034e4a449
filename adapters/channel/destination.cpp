#include <utility>

#include "adapters/adapters.hpp"

namespace levity::adapters {
namespace {

class ChannelDestination final : public Destination {
 public:
  ChannelDestination(std::string channel, const DestinationContext& context)
      : channel_(std::move(channel)), forward_(context.forward) {}

  std::size_t batch_size() const override { return kMostPerSync; }

  std::vector<Report> deliver(std::span<const Outgoing> batch) override {
    std::vector<Forwarded> messages;
    messages.reserve(batch.size());
    for (const Outgoing& outgoing : batch) {
      const Received& parent = outgoing.context.run.origin;
      messages.push_back({outgoing.content, std::string(outgoing.context.message.document->format()), parent,
                          outgoing.key, parent.meta});
    }
    return std::vector<Report>(forward_(channel_, messages));
  }

 private:
  static constexpr std::size_t kMostPerSync = 256;

  std::string channel_;
  decltype(DestinationContext::forward) forward_;
};

DestinationFactory make(const Options& options) {
  const auto& name = options.get<std::string>("name");
  if (name.empty()) {
    throw OptionFault("name", "expected the name of a channel");
  }
  return {
      .open = [name](const DestinationContext& context) { return std::make_unique<ChannelDestination>(name, context); },
      .feeds = name};
}

}  // namespace

DestinationComponent channel_destination() {
  return {
      {"channel",
       "Stores the message in another channel, exactly once. See [Routing](../routing.md).",
       "destinations:\n  shared:\n    channel: to-ehr",
       {{.name = "name", .type = OptionType::kText, .help = "A channel whose source is `channel`.", .required = true}},
       "name"},
      make};
}

}  // namespace levity::adapters
