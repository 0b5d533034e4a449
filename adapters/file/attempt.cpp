#include "adapters/file/attempt.hpp"

#include <cerrno>
#include <system_error>

namespace levity::file {
namespace {

Report report_of(FunctionRef<Report()> work) {
  using enum Report::Kind;
  try {
    return work();
  } catch (const Refusal& refusal) {
    return {kRefused, refusal.code(), refusal.cause(), refusal.detail()};
  } catch (const Fault& fault) {
    return {kRefused, "name", fault.cause(), fault.detail()};
  } catch (const std::system_error& error) {
    // These come of the name, which may come of the message. All else is the state of the disk or the folder.
    const int code = error.code().value();
    const bool bad_name = code == ENAMETOOLONG || code == EISDIR || code == EINVAL || code == EILSEQ;
    return {bad_name ? kRefused : kUnreachable, bad_name ? "name" : "", error.what()};
  }
}

}  // namespace

Report attempt(const std::string& place, FunctionRef<Report()> work) {
  Report report = report_of(work);
  if (report.detail.empty()) {
    report.detail = place;
  }
  return report;
}

}  // namespace levity::file
