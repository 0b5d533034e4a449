#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "service/testing/suite.hpp"

namespace levity::cli {

/// What became of a message of a test, or of one part of it.
struct Observed {
  /// Where the message stands among the inputs, such as "samples/a.csv:3".
  std::string source;
  ReceivedPtr origin;
  Ending ending;
  /// It ended in the channel's steps, and never came to this destination.
  bool inherited = false;
};

struct Observations {
  /// In order, by destination, and under no name for the channel's own steps.
  std::map<std::string, std::vector<Observed>> endings;
  /// The mocked steps that met a message which none of their mocks is for.
  std::set<std::string> unmocked;
};

/// Takes a test's inputs through the channel, with its clock and its mocks. TryLater passes through.
Observations play(const Case& test, const ChannelDefinition& channel);

}  // namespace levity::cli
