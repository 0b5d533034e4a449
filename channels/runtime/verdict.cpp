#include "channels/runtime/verdict.hpp"

#include <algorithm>

namespace levity {
namespace {

Action action_for(const RetryPolicy& policy, const Report& report) {
  const bool refused = report.kind == Report::Kind::kRefused;
  for (const ReplyRule& rule : policy.rules) {
    const bool code_fits =
        rule.codes.empty() ? refused : std::ranges::find(rule.codes, report.code) != rule.codes.end();
    if (code_fits && (!rule.text || rule.text->found_in(report.detail))) {
      return rule.action;
    }
  }
  return refused ? Action::kRetry : Action::kHold;
}

}  // namespace

Verdict judge(const RetryPolicy& policy, const Report& report, std::size_t refusals, std::size_t given_up) {
  using enum Verdict::Next;
  const Action action = report.kind == Report::Kind::kDelivered ? Action::kAccept : action_for(policy, report);
  if (action == Action::kAccept || action == Action::kHold) {
    return {action == Action::kAccept ? kDelivered : kWait};
  }
  if (action == Action::kSetAside) {
    return {kSetAside, true};
  }
  if (refusals + 1 < policy.tries) {
    constexpr std::size_t kMostDoublings = 10;
    const Duration doubled = policy.first_delay * (1 << std::min(refusals, kMostDoublings));
    return {kRetry, true, std::min(doubled, std::max(policy.first_delay, BackOff::kLongest))};
  }
  return {policy.sick_after != 0 && given_up >= policy.sick_after ? kWaitForSick : kGiveUp, true};
}

}  // namespace levity
