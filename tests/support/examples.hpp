#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

/// Tables of examples for expressions and steps.
namespace levity::test {

struct Example {
  std::string given;
  std::string expected;
};
using Examples = std::initializer_list<Example>;

/// A message of a plain header and `body`, in which a space ends a segment: "PID|1 OBX|1".
std::string message_of(std::string_view body);

/// Each expression gives its value, or fails with a description that holds the expected text.
void expect_values(Examples examples, std::string_view message = "MSH|^~\\&|");
void expect_faults(Examples examples, std::string_view message = "MSH|^~\\&|");

/// What steps make of `message_of(body)`, spelled as a body again. Several messages are joined by " + ".
std::string body_after(std::string_view steps, std::string_view body);

/// Each list of steps gives its body, or fails with a description that holds the expected text.
void expect_bodies(std::string_view body, Examples examples);
void expect_step_faults(std::string_view body, Examples examples);

/// The one message that steps make of a message, or else the description of their fault.
std::string message_after(std::string_view steps, std::string_view message);

}  // namespace levity::test
