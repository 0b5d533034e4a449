#include "adapters/http/client/response.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "engine/support/charset.hpp"
#include "engine/support/text.hpp"
#include "parsers/json/format.hpp"
#include "parsers/xml/format.hpp"

namespace levity::http::client {
namespace {

Fields leaves_of(const Format& format, Bytes body, std::string_view under) {
  Fields fields;
  try {
    format.parse(std::move(body), {})->leaves([&](const std::string& path, const Value& value) {
      if (path.starts_with(under)) {
        fields[path] = value.bytes();
      }
    });
  } catch (const Fault&) {
    fields.clear();
  }
  return fields;
}

int class_of(int status) { return status / 100; }

/// Takes from `text` up to and with the first of `ends` that is not in quotes. Gives that part without its quotes.
std::string take_until(std::string_view& text, std::string_view ends, char& end) {
  std::string taken;
  bool quoted = false;
  end = '\0';
  std::size_t at = 0;
  for (; at < text.size() && end == '\0'; ++at) {
    if (text[at] == '"') {
      quoted = !quoted;
    } else if (quoted && text[at] == '\\' && at + 1 < text.size()) {
      taken += text[++at];
    } else if (!quoted && ends.find(text[at]) != std::string_view::npos) {
      end = text[at];
    } else {
      taken += text[at];
    }
  }
  text.remove_prefix(at);
  return taken;
}

bool says_next(std::string_view parameter) {
  const std::size_t mark = parameter.find('=');
  bool found = false;
  if (mark != std::string_view::npos && ascii_lower(trim(parameter.substr(0, mark))) == "rel") {
    for_each_piece(ascii_lower(parameter.substr(mark + 1)), ' ',
                   [&](std::string_view relation) { found = found || relation == "next"; });
  }
  return found;
}

}  // namespace

bool is_success(int status) { return class_of(status) == 2; }

bool is_denial(int status) { return std::ranges::count(std::array{401, 403, 407}, status) > 0; }

bool is_unavailable(int status) { return std::ranges::count(std::array{408, 425, 429, 502, 503, 504}, status) > 0; }

std::string describe_status(int status) {
  const char* meaning = class_of(status) == 3 ? ", a redirect that is not followed" : "";
  return fmt::format("the server answered {}{}", status, is_denial(status) ? ", so access is denied" : meaning);
}

bool is_framed(const curl::Head& head) {
  return !head.header("content-length").empty() || ascii_lower(head.header("transfer-encoding")).ends_with("chunked");
}

Duration retry_after(const curl::Head& head, Time now) {
  using std::chrono::seconds;
  const std::string text = head.header("retry-after");
  if (text.empty()) {
    return {};
  }
  if (all_digits(text)) {
    return std::min(seconds(parse_integer(text).value_or(kLongestPause.count())), kLongestPause);
  }
  const Time from = curl::library().parse_date(head.header("date")).value_or(now);
  const Time until = curl::library().parse_date(text).value_or(from);
  return std::clamp<Duration>(std::chrono::ceil<Duration>(until - from), {}, kLongestPause);
}

std::string media_type(const curl::Head& head) {
  const std::string type = head.header("content-type");
  return ascii_lower(trim(type.substr(0, type.find(';'))));
}

std::string as_utf8(std::string_view bytes) {
  return is_utf8(bytes) ? std::string(bytes) : Charset::named("ISO-8859-1").decode(bytes).value_or("");
}

TextPairs meta_of(const curl::Head& head) {
  TextPairs meta;
  for (const auto& [name, value] : head.headers) {
    if (!name.starts_with("set-cookie") && is_ascii(name)) {
      meta.emplace_back("header." + name, as_utf8(value));
    }
  }
  return meta;
}

std::string next_link(std::string_view header) {
  while (true) {
    const std::size_t open = header.find('<');
    const std::size_t close = header.find('>', open);
    if (close == std::string_view::npos) {
      return "";
    }
    const std::string_view target = header.substr(open + 1, close - open - 1);
    header.remove_prefix(close + 1);
    for (char end = ';'; end == ';';) {
      if (says_next(take_until(header, ";,", end))) {
        return std::string(target);
      }
    }
  }
}

Fields fields_of(Bytes body, std::string_view under) {
  return leaves_of(*json::component().plain, std::move(body), under);
}

std::string next_of_bundle(const Bytes& body) {
  constexpr std::string_view kRelation = "relation";
  const auto holds = [&](std::string_view text) { return body->find(text) != std::string::npos; };
  Fields links = holds(R"("Bundle")") ? fields_of(body, "$.link[") : Fields();
  if (links.empty() && holds("Bundle>")) {
    links = leaves_of(*xml::format(), body, R"(xpath("/Bundle/link)");
  }
  for (const auto& [path, value] : links) {
    if (const std::size_t at = path.find(kRelation); value == "next" && at != std::string::npos) {
      return links[std::string(path).replace(at, kRelation.size(), "url")];
    }
  }
  return "";
}

Denial::Denial(const std::string& cause, const curl::Head& head, Time now)
    : TryLater(cause),
      lasting_(class_of(head.status) != 5 && !is_unavailable(head.status)),
      pause_(retry_after(head, now)) {}

bool Collector::head(const curl::Head& head) {
  start = head;
  return true;
}

bool Collector::body(std::string_view bytes) {
  too_large = content.size() + bytes.size() > limit_;
  content += bytes.substr(0, limit_ - content.size());
  return !too_large;
}

}  // namespace levity::http::client
