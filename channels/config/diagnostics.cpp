#include "channels/config/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <tuple>

#include "engine/support/pattern.hpp"
#include "engine/support/text.hpp"

namespace levity::config {
namespace {

std::string_view text_before(const Place& place) { return std::string_view(place.file->text).substr(0, place.offset); }
std::size_t line_start(const Place& place) { return text_before(place).rfind('\n') + 1; }

/// In a URL or a connection string. The fault may be in another part of the line, or in the key itself.
bool may_show_password(std::string_view line) {
  static const Pattern password(R"((?i)://[^/\s]*:\S*@|(pwd|password)\s*[=:])");
  return password.found_in(line);
}

}  // namespace

std::size_t Place::line() const { return 1 + static_cast<std::size_t>(std::ranges::count(text_before(*this), '\n')); }

std::size_t Place::column() const {
  return 1 + static_cast<std::size_t>(
                 std::ranges::count_if(text_before(*this).substr(line_start(*this)), starts_character));
}

std::string_view Place::line_text() const {
  const std::string_view rest = std::string_view(file->text).substr(line_start(*this));
  return rest.substr(0, rest.find('\n'));
}

std::string Diagnostic::render() const {
  constexpr std::size_t kWidest = 300;
  std::string text = fmt::format("{}:{}:{}: {}: {}\n", place.file->path, place.line(), place.column(),
                                 severity == Severity::kError ? "error" : "warning", cause);
  const bool hidden = secret || place.file->secret || may_show_password(place.line_text());
  if (!hidden && !place.line_text().empty() && place.column() < kWidest) {
    text += fmt::format("{:5} | {}\n      | {:>{}}\n", place.line(), shorten(place.line_text(), kWidest), "^",
                        place.column());
  }
  if (place.line_text().find("\u00A0") != std::string_view::npos) {
    text += "      = this line has a no-break space, as pasted text often does; YAML does not take it for a space\n";
  }
  return fix.empty() ? text : text + "      = " + fix + '\n';
}

void Diagnostics::add(Diagnostic diagnostic) {
  for (const std::string& secret : secrets_) {
    boost::replace_all(diagnostic.cause, secret, "[secret]");
    boost::replace_all(diagnostic.fix, secret, "[secret]");
  }
  errors_ += diagnostic.severity == Diagnostic::Severity::kError ? 1 : 0;
  all_.push_back(std::move(diagnostic));
}

std::vector<Diagnostic> Diagnostics::sorted() const {
  const auto key = [](const Diagnostic& each) {
    return std::tie(each.place.file->path, each.place.offset, each.cause);
  };
  std::vector<Diagnostic> list = all_;
  std::ranges::sort(list, {}, key);
  list.erase(std::ranges::unique(list, {}, key).begin(), list.end());
  return list;
}

}  // namespace levity::config
