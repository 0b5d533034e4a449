#include "parsers/hl7/selector.hpp"

#include <fmt/format.h>

#include <typeinfo>

#include "engine/support/text.hpp"

namespace levity::hl7 {
namespace {

int take_number(Scanner& scanner, int highest) {
  const std::size_t start = scanner.position();
  const auto number = parse_integer(scanner.take_digits());
  if (!number || *number < 1 || *number > highest) {
    throw SyntaxFault(start, fmt::format("expected a number from 1 to {}", highest),
                      "HL7 counts from 1, as in PID-3[2].4.1");
  }
  return static_cast<int>(*number);
}

Index take_index(Scanner& scanner, FunctionRef<Expression()> condition) {
  Index index;
  if (!scanner.take("[")) {
    return index;
  }
  index.all = scanner.take_symbol("*");
  scanner.skip_space();
  if (!index.all && (is_digit(scanner.peek()) || scanner.peek() == '-')) {
    const int sign = scanner.take("-") ? -1 : 1;
    index.number = sign * take_number(scanner, Selector::kHighestNumber);
  } else if (!index.all || scanner.peek() != ']') {
    index.test = condition();
  }
  if (scanner.take_symbol("=")) {
    scanner.fail("`=` is not an operator", "compare with `==`");
  }
  scanner.expect("]");
  return index;
}

bool name_stands_at(const Scanner& scanner, std::size_t at) {
  const auto is_name_part = [&](std::size_t i) {
    return is_upper(scanner.peek(at + i)) || is_digit(scanner.peek(at + i));
  };
  return is_upper(scanner.peek(at)) && is_name_part(1) && is_name_part(2) && !is_word(scanner.peek(at + 3)) &&
         scanner.peek(at + 3) != '(';
}

/// Calls `take` with each position from 1 to `count` that the index chooses.
void choose(const Index& index, bool every, int count, FunctionRef<bool(int)> passes, FunctionRef<void(int)> take) {
  if (index.number != 0) {
    const int position = index.number > 0 ? index.number : count + 1 + index.number;
    if (position >= 1 && position <= count) {
      take(position);
    }
    return;
  }
  for (int position = 1; position <= count; ++position) {
    if (!index.test || passes(position)) {
      take(position);
      if (!index.all && (index.test || !every)) {
        return;
      }
    }
  }
}

}  // namespace

std::optional<Selector> Selector::parse(Scanner& scanner, FunctionRef<Expression()> condition) {
  const std::size_t start = scanner.position();
  Selector path;
  path.absolute = scanner.peek(1) != '$' && scanner.take("/");
  if (name_stands_at(scanner, 0)) {
    path.name = name_of(scanner.take_word());
    path.segment_index = take_index(scanner, condition);
  } else if (!path.absolute) {
    return std::nullopt;
  }
  if (path.name != kNoName && scanner.take("-")) {
    path.field = take_number(scanner, kHighestPart);
    path.repetition_index = take_index(scanner, condition);
    path.component = scanner.take(".") ? take_number(scanner, kHighestPart) : 0;
    path.subcomponent = scanner.take(".") ? take_number(scanner, kHighestPart) : 0;
  }
  if (const char next = scanner.peek(); next == '.' || next == '-' || next == '[' || next == '(' || is_word(next)) {
    scanner.fail("not a path", "paths look like PID-5.1 or OBX[2]-5[1].1.2; minus needs a space on each side");
  }
  path.text = scanner.since(start);
  return path;
}

SegmentIds Selector::segments(Hl7Document& document, const Context& context, Unindexed unindexed) const {
  SegmentIds scratch;
  const auto candidates = document.scope.visible(name, absolute, scratch);
  const auto id_at = [&](int position) { return candidates[static_cast<std::size_t>(position - 1)]; };
  const auto passes = [&](int position) {
    Frame frame{id_at(position)};
    const Scope::Entry entry(document.scope, frame);
    return segment_index.test && segment_index.test->test(context);
  };
  SegmentIds found;
  choose(segment_index, unindexed == Unindexed::kEvery, static_cast<int>(candidates.size()), passes,
         [&](int position) { found.push_back(id_at(position)); });
  if (context.run.observer != nullptr && !segment_index.given() && field > 0 && found.size() < candidates.size()) {
    context.run.observer->warn(fmt::format("{} means the first of {} {} segments; index it, or use `each`", text,
                                           candidates.size(), spell(name)));
  }
  return found;
}

Repetitions Selector::repetitions(Hl7Document& document, const Context& context, SegmentId segment,
                                  Unindexed unindexed) const {
  if (repetition_index.number > 0 && unindexed == Unindexed::kFirst) {
    return {repetition_index.number};
  }
  if (!repetition_index.given()) {
    if (const Frame* frame = absolute ? nullptr : document.scope.frame_on(segment, field)) {
      const int current = frame->repetitions[frame->current];
      return current == 0 ? Repetitions() : Repetitions{current};
    }
    if (unindexed == Unindexed::kFirst) {
      if (const int count = context.run.observer == nullptr ? 0 : document.fields.repetitions(segment, field);
          count > 1) {
        context.run.observer->warn(
            fmt::format("{} means the first of {} repetitions; index it, or use `each`", text, count));
      }
      return {1};
    }
  }
  const auto passes = [&](int position) {
    Frame frame{segment, field, {&position, 1}};
    const Scope::Entry entry(document.scope, frame);
    return repetition_index.test && repetition_index.test->test(context);
  };
  Repetitions found;
  choose(repetition_index, true, document.fields.repetitions(segment, field), passes,
         [&](int position) { found.push_back(position); });
  return found;
}

Hl7Document& document_of(const Context& context) {
  Document& document = *context.message.document;
  if (typeid(document) != typeid(Hl7Document)) {
    throw Fault("an HL7 path is used on a message that is not HL7");
  }
  return static_cast<Hl7Document&>(document);
}

}  // namespace levity::hl7
