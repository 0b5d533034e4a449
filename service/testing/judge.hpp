#pragma once

#include <string>
#include <vector>

#include "service/testing/suite.hpp"
#include "service/testing/wording.hpp"

namespace levity::cli {

/// One way in which a test failed. Its texts are printable.
struct Problem {
  config::Place place;
  /// What it is about, such as a destination and a message.
  std::string subject;
  Lines lines;
};

/// Runs a test. It has passed if there are no problems.
std::vector<Problem> judge(const Case& test, const ChannelDefinition& channel, const Registry& registry);

}  // namespace levity::cli
