#include "channels/pipeline.hpp"

#include "engine/support/hash.hpp"

namespace levity {

Pipeline::Result Pipeline::run(const Steps& steps, Message input, std::uint64_t seed, Memory& memory) const {
  constexpr std::size_t kMostParts = 1'000'000;
  Run run{origin_, channel_.zone, seed, &memory, observer_};
  Result result;
  const auto keep = [&](Message& output) {
    if (result.messages.size() == kMostParts) {
      throw Fault("the steps make more than 1000000 messages of one");
    }
    result.messages.push_back(std::move(output));
  };
  steps.apply({input, run}, keep);
  steps.flush(run, keep);  // A message is a batch of its own.
  if (result.messages.empty()) {
    result.dropped_by = run.dropped_by;
  }
  return result;
}

Pipeline::Result Pipeline::run_channel(Memory& memory) const {
  return run(channel_.steps, {channel_.format->parse(origin_.content, channel_.charsets)}, epoch_, memory);
}

Pipeline::Result Pipeline::run_destination(const DestinationDefinition& destination, Message input, std::uint32_t index,
                                           Memory& memory) const {
  return run(destination.steps, std::move(input), checksum(destination.name, epoch_ + index), memory);
}

Pipeline::Result Pipeline::run_afterwards(const Steps& steps, Message input, std::string_view purpose,
                                          Memory& memory) const {
  return run(steps, std::move(input), checksum(purpose, ~epoch_), memory);
}

Run Pipeline::replying() const { return {origin_, channel_.zone, ~epoch_, nullptr, observer_}; }

Run Pipeline::sending(const DestinationDefinition& destination, const Part& part) const {
  return {origin_, channel_.zone, checksum(destination.name, epoch_ + part.input) + 1 + part.output, nullptr,
          observer_};
}

}  // namespace levity
