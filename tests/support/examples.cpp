#include "tests/support/examples.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <boost/algorithm/string/join.hpp>

#include "engine/fault.hpp"
#include "tests/support/project.hpp"

namespace levity::test {
namespace {

std::string result_or_fault(FunctionRef<std::string()> work) {
  try {
    return work();
  } catch (const Fault& fault) {
    return "fault: " + fault.describe();
  }
}

std::string body_of(const std::string& message) {
  std::string body = message.substr(message.find('\r') + 1);
  std::ranges::replace(body, '\r', ' ');
  return body.substr(0, body.find_last_not_of(' ') + 1);
}

}  // namespace

std::string message_of(std::string_view body) {
  std::string segments(body);
  std::ranges::replace(segments, ' ', '\r');
  return "MSH|^~\\&|LAB|NORTH|EHR|SOUTH|20270102030405||ORU^R01|77|P|2.5.1\r" + segments + (body.empty() ? "" : "\r");
}

void expect_values(Examples examples, std::string_view message) {
  for (const Example& example : examples) {
    EXPECT_EQ(result_or_fault([&] { return evaluate(example.given, message); }), example.expected) << example.given;
  }
}

void expect_faults(Examples examples, std::string_view message) {
  for (const Example& example : examples) {
    EXPECT_THAT(fault_of([&] { evaluate(example.given, message); }), testing::HasSubstr(example.expected))
        << example.given;
  }
}

std::string body_after(std::string_view steps, std::string_view body) {
  return result_or_fault([&] {
    std::vector<std::string> messages = run_steps(steps, message_of(body));
    std::ranges::transform(messages, messages.begin(), body_of);
    return boost::join(messages, " + ");
  });
}

void expect_bodies(std::string_view body, Examples examples) {
  for (const Example& example : examples) {
    EXPECT_EQ(body_after(example.given, body), example.expected) << example.given;
  }
}

void expect_step_faults(std::string_view body, Examples examples) {
  for (const Example& example : examples) {
    EXPECT_THAT(fault_of([&] { run_steps(example.given, message_of(body)); }), testing::HasSubstr(example.expected))
        << example.given;
  }
}

std::string message_after(std::string_view steps, std::string_view message) {
  return result_or_fault([&] { return boost::join(run_steps(steps, message), " + "); });
}

}  // namespace levity::test
