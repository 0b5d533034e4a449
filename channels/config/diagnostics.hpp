#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace levity::config {

struct SourceFile {
  /// As the user would type it, and relative to the configuration's root.
  std::string path;
  std::string short_path;
  std::string text;
  /// Any line may hold a secret, so none is shown.
  bool secret = false;
};

struct Place {
  std::shared_ptr<const SourceFile> file;
  std::size_t offset = 0;

  /// From 1.
  std::size_t line() const;
  std::size_t column() const;
  std::string_view line_text() const;
};

struct Diagnostic {
  enum class Severity : std::uint8_t { kError, kWarning };

  Place place;
  std::string cause;
  std::string fix = {};
  Severity severity = Severity::kError;
  /// The line may hold a secret, so it is not shown.
  bool secret = false;

  /// `file:line:column`, the line with a mark under the place, and the fix.
  std::string render() const;
};

/// Loading goes on after a fault, so that all of them are reported at once.
class Diagnostics {
 public:
  void add(Diagnostic diagnostic);

  /// Keeps a secret out of all that is added from now on.
  void conceal(const std::string& secret) { secrets_.insert(secret); }

  std::size_t errors() const { return errors_; }
  /// By file and line, each once.
  std::vector<Diagnostic> sorted() const;

 private:
  std::vector<Diagnostic> all_;
  std::set<std::string> secrets_;
  std::size_t errors_ = 0;
};

}  // namespace levity::config
