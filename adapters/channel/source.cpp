#include "adapters/adapters.hpp"

namespace levity::adapters {
namespace {

/// Other channels' lanes store straight into its channel, so it has nothing to do.
class Passive final : public Source {
 public:
  void start() override {}
  void stop() override {}
};

}  // namespace

SourceComponent channel_source() {
  return {{"channel",
           "Takes what other channels send with the destination `channel`, or with `response`. Its format is `hl7` "
           "unless the "
           "channel names another. See [Routing](../routing.md).",
           "source:\n  channel:",
           {}},
          [](const Options& /*options*/) -> SourceFactory {
            return {.open = [](const SourceContext& /*context*/) { return std::make_unique<Passive>(); },
                    .format = "hl7",
                    .internal = true};
          }};
}

}  // namespace levity::adapters
