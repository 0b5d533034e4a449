#pragma once

#include <boost/algorithm/string/join.hpp>
#include <string>
#include <string_view>

#include "engine/fault.hpp"
#include "tests/support/project.hpp"

namespace levity::test {

/// What steps make of a message in a channel of that format, joined by " + ", or else the description of their fault.
inline std::string output_of(const Project& project, std::string_view steps, std::string_view message,
                             std::string_view format = "xml") {
  project.channel("format: " + std::string(format) + "\nsteps:\n" + std::string(steps));
  try {
    return boost::join(project.run(message), " + ");
  } catch (const Fault& fault) {
    return "fault: " + fault.describe();
  }
}

inline std::string xml_after(std::string_view steps, std::string_view message, std::string_view format = "xml") {
  return output_of(Project(), steps, message, format);
}

}  // namespace levity::test
