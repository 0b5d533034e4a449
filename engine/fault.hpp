#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace levity {

/// One thing that is wrong with a message. Its text may quote the message.
struct Finding {
  /// The codes of HL7's table 0357 that Levity gives by itself.
  static constexpr int kSequence = 100;
  static constexpr int kMissing = 101;
  static constexpr int kType = 102;
  static constexpr int kNotInTable = 103;
  static constexpr int kOther = 207;

  /// A path, or nothing for the message as a whole.
  std::string place;
  int code = kOther;
  std::string text;
};

/// Bad input: a message, a value or an option that cannot be used.
///
/// The cause is fixed wording and may be logged. The detail may quote a message, so it is shown only to someone
/// who asked for that message, or stored with it.
///
/// Copies go to other threads, so they share nothing. Those of a std::runtime_error share their text, under a count
/// that ThreadSanitizer cannot see.
class Fault : public std::exception {
 public:
  explicit Fault(std::string cause, std::string detail = {}, std::vector<Finding> findings = {})
      : cause_(std::move(cause)), detail_(std::move(detail)), findings_(std::move(findings)) {}

  const char* what() const noexcept override { return cause_.c_str(); }
  std::string cause() const { return place_.empty() ? cause_ : place_ + ": " + cause_; }
  const std::string& detail() const { return detail_; }
  /// What the message's sender may be told.
  const std::vector<Finding>& findings() const { return findings_; }
  std::string describe() const { return detail_.empty() ? cause() : cause() + ": " + detail_; }

  /// Names where in the configuration the fault arose. The first, innermost place stays.
  void locate(const std::string& place) {
    if (place_.empty()) {
      place_ = place;
    }
  }

 private:
  std::string cause_;
  std::string detail_;
  std::vector<Finding> findings_;
  std::string place_;
};

/// Something that the work needs is not there for now: a disk, a peer, a lookup. The message is not at fault, and
/// its lane waits and tries again. The text is fixed wording and may be logged.
class TryLater : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace levity
