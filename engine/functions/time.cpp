#include "engine/fault.hpp"
#include "engine/functions/function.hpp"
#include "engine/support/text.hpp"

namespace levity {
namespace {

Zone implied_zone(const Context& context) { return context.message.document->zone().value_or(context.run.zone); }

/// Before HL7 2.6 a time may have a second component, its degree of precision.
std::optional<Timestamp> parse_time(std::string_view text, const Context& context) {
  return Timestamp::parse(text.substr(0, text.find('^')), implied_zone(context));
}

Timestamp time_of(const Value& value, const Context& context) {
  if (const auto* time = value.as<Timestamp>()) {
    return *time;
  }
  const std::string text = value.text();
  const auto time = parse_time(text, context);
  if (!time) {
    throw Fault("not an HL7 or ISO 8601 time; for another spelling, give time() a pattern", quote(text));
  }
  return *time;
}

Value read_time(const Arguments& a, const Context& context) {
  if (a.size() == 1) {
    return time_of(a[0], context);
  }
  const auto time = Timestamp::parse(a[0].text(), a[1].text(), implied_zone(context));
  if (!time) {
    throw Fault("a time does not fit its pattern", quote(a[0].text()) + " is not " + quote(a[1].text()));
  }
  return *time;
}

Value now(const Arguments& a, const Context& context) {
  const Timestamp time(context.run.origin.time, context.run.zone);
  return a.empty() ? Value(time) : Value(time.format(a[0].text()));
}

Value between(TimeUnit unit, const Arguments& a, const Context& context) {
  return a[1].empty() ? Value() : Value(Decimal(time_of(a[0], context).until(time_of(a[1], context), unit)));
}

}  // namespace

FunctionGroup time_functions() {
  using enum Function::Takes;
  using A = const Arguments&;
  using C = const Context&;
  return {"Times",
          {
              {"now(pattern?)", "When the message was received, in the channel's zone. It is the same on every retry.",
               kValues, now},
              {"time(text, pattern?)", "Reads an HL7 or ISO 8601 time, or one in a pattern such as `\"%m/%d/%Y\"`.",
               kPresent, read_time},
              {"is_time(text)", "Whether `time` can read it without a pattern.", kValues,
               [](A a, C c) -> Value { return parse_time(a[0].text(), c).has_value(); }},
              {"format_time(time, pattern)", "As text, by a strftime pattern such as `\"%Y-%m-%d %H:%M%z\"`.", kPresent,
               [](A a, C c) -> Value { return time_of(a[0], c).format(a[1].text()); }},
              {"iso_time(time)", "As ISO 8601 text. A bare date stays a date.", kPresent,
               [](A a, C c) -> Value { return time_of(a[0], c).iso(); }},
              {.signature = "in_zone(time, zone)",
               .help = "The same instant in a zone such as `\"UTC\"` or `\"Europe/Oslo\"`. A bare date is not shifted.",
               .takes = kPresent,
               .prepare =
                   with_compiled(1, Zone::named, [](const Zone& zone, A a, C c) { return time_of(a[0], c).in(zone); })},
              {.signature = "add_time(time, count, unit)",
               .help = "Later, or earlier if negative, by `\"years\"`, `\"months\"`, `\"days\"`, `\"hours\"`, "
                       "`\"minutes\"` or `\"seconds\"`.",
               .takes = kPresent,
               .prepare =
                   with_compiled(2, time_unit_named,
                                 [](TimeUnit unit, A a, C c) { return time_of(a[0], c).plus(a[1].integer(), unit); })},
              {.signature = "time_between(start, end, unit)",
               .help = "Whole units from `start` to `end`. An age is `time_between(PID-7, MSH-7, \"years\")`.",
               .takes = kPresent,
               .prepare = with_compiled(2, time_unit_named, between)},
              {.signature = "truncate_time(time, unit)",
               .help = "Cut to that precision: with `\"day\"`, its date.",
               .takes = kPresent,
               .prepare = with_compiled(1, time_unit_named,
                                        [](TimeUnit unit, A a, C c) { return time_of(a[0], c).truncated(unit); })},
          }};
}

}  // namespace levity
