#include "channels/runtime/verdict.hpp"

#include <algorithm>

#include "engine/support/text.hpp"

namespace levity {
namespace {

const ReplyRule* rule_for(const RetryPolicy& policy, const Report& report) {
  const auto names_code = [&](const std::string& code) { return covers(code, report.code); };
  for (const ReplyRule& rule : policy.rules) {
    const bool code_fits =
        rule.codes.empty() ? report.kind == Report::Kind::kRefused : std::ranges::any_of(rule.codes, names_code);
    if (code_fits && (!rule.text || rule.text->found_in(report.detail))) {
      return &rule;
    }
  }
  return nullptr;
}

Action usual_action(const Report& report) {
  return report.kind == Report::Kind::kRefused ? Action::kRetry : Action::kHold;
}

/// A status of these classes says that the same request would only be refused again. One whose response is too large
/// was taken, and must not be repeated.
std::size_t usual_tries(const RetryPolicy& policy, const Report& report) {
  return covers("3xx", report.code) || covers("4xx", report.code) || report.code == "too_large" ? 1 : policy.tries;
}

}  // namespace

bool covers(std::string_view named, std::string_view code) {
  const bool is_status = code.size() == 3 && all_digits(code);
  return named == code || (is_status && named.size() == 3 && named.ends_with("xx") && named[0] == code[0]);
}

Verdict judge(const RetryPolicy& policy, const Report& report, std::size_t refusals, std::size_t given_up) {
  using enum Verdict::Next;
  if (report.kind == Report::Kind::kDelivered) {
    return {kDelivered};
  }
  const ReplyRule* rule = rule_for(policy, report);
  const Action action = rule == nullptr ? usual_action(report) : rule->action;
  if (action == Action::kAccept || action == Action::kHold) {
    return {action == Action::kAccept ? kDelivered : kWait};
  }
  if (action == Action::kSetAside) {
    return {kSetAside, true};
  }
  if (refusals + 1 < (rule == nullptr ? usual_tries(policy, report) : policy.tries)) {
    constexpr std::size_t kMostDoublings = 10;
    const Duration doubled = policy.first_delay * (1 << std::min(refusals, kMostDoublings));
    return {kRetry, true, std::min(doubled, std::max(policy.first_delay, BackOff::kLongest))};
  }
  return {policy.sick_after != 0 && given_up >= policy.sick_after ? kWaitForSick : kGiveUp, true};
}

}  // namespace levity
