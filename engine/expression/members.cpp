#include "engine/expression/members.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/support/text.hpp"

namespace levity {
namespace {

Expression read_variable(std::string name) {
  return Expression([name = std::move(name)](const Context& context) {
    const auto found = context.message.variables.find(name);
    return found == context.message.variables.end() ? Value() : found->second;
  });
}

Expression read_meta(std::string name) {
  return Expression([name = std::move(name)](const Context& context) -> Value {
    const Received& origin = context.run.origin;
    if (name == "received") {
      return Timestamp(origin.time, context.run.zone);
    }
    if (name == "id") {
      return std::to_string(origin.id);
    }
    const auto found = std::ranges::find(origin.meta, name, &TextPairs::value_type::first);
    return found == origin.meta.end() ? Value() : Value(found->second);
  });
}

/// Three names in `meta` are groups, whose members follow as `.name` or `["name"]`.
std::string take_meta_key(const std::string& name, Scanner& scanner) {
  if (name != "header" && name != "query" && name != "param") {
    return name;
  }
  const std::string fix = fmt::format(R"(write meta.{0}.name, or meta.{0}["Any-Name"])", name);
  std::string member;
  if (scanner.take(".")) {
    member = scanner.take_word();
    if (scanner.peek() == '-' && is_word(scanner.peek(1))) {
      scanner.fail("a name with `-` in it needs brackets and quotes", fix);
    }
  } else if (scanner.take("[")) {
    scanner.skip_space();
    if (scanner.peek() == '"' || scanner.peek() == '\'') {
      member = scanner.take_string();
      scanner.expect("]");
    }
  }
  if (member.empty()) {
    scanner.fail("expected a name", fix);
  }
  return meta_key(name + '.' + member);
}

}  // namespace

std::string meta_key(const std::string& name) { return name.starts_with("header.") ? ascii_lower(name) : name; }

Expression compile_member(const std::string& scope, Scanner& scanner, const Names& names) {
  const std::string name(scanner.take_word());
  if (name.empty()) {
    scanner.fail("expected a name");
  }
  if (scope == "var") {
    if (names.variable_read) {
      names.variable_read(name);
    }
    return read_variable(name);
  }
  if (scope == "meta") {
    return read_meta(take_meta_key(name, scanner));
  }
  if (scope == "env") {
    return Expression::of(names.environment(name), true);
  }
  if (scope != "param") {
    throw Fault(fmt::format("unknown name `{}`", scope), suggest(scope, {"var", "meta", "env", "param"}));
  }
  const auto found = names.parameters.find(name);
  if (found == names.parameters.end()) {
    throw Fault(fmt::format("unknown parameter `{}`", name), "declare it under `parameters:` of the shared steps");
  }
  return found->second;
}

}  // namespace levity
