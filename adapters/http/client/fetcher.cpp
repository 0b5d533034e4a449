#include "adapters/http/client/fetcher.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"
#include "parsers/json/format.hpp"

namespace levity::http::client {
namespace {

constexpr int kNotModified = 304;

bool reads_since(const Template& text) { return text.source().find("meta.since") != std::string::npos; }

/// Such as a login page. Some servers call everything HTML, so the body must look like it too.
bool is_web_page(const curl::Head& head, std::string_view start, const Format& format) {
  constexpr std::array<std::string_view, 3> kMayHoldHtml{"text", "bytes", "xml"};
  return media_type(head) == "text/html" && trim(start).starts_with('<') &&
         std::ranges::count(kMayHoldHtml, format.name()) == 0;
}

}  // namespace

OptionSpec Since::spec(bool by_time) {
  using enum OptionType;
  OptionSpec spec{
      .name = "since",
      .type = kObject,
      .help = "Keeps `meta.since` for the URL and headers, so that they can ask only for what is new.",
      .members = {{.name = "start", .type = kText, .help = "Its first value.", .required = true},
                  {.name = "cursor",
                   .type = kExpression,
                   .help = std::string("Reads its next value from the last message that was stored.") +
                           (by_time ? " Without this it is the time at which the last whole poll began." : ""),
                   .required = !by_time}}};
  if (by_time) {
    spec.members.push_back({"overlap", kDuration, "Is taken off that time, for what the server commits late.", "5s"});
  }
  return spec;
}

std::optional<Since> Since::from(const Options& options, const Settings& settings) {
  const bool read = reads_since(settings.url) ||
                    std::ranges::any_of(settings.headers, reads_since, &NamedTemplates::value_type::second);
  const auto since = options.find<Options>("since");
  if (read && !since) {
    throw OptionFault("url", "`meta.since` has no first value", "add `since:`, with a `start`");
  }
  if (!since) {
    return std::nullopt;
  }
  if (!read) {
    throw OptionFault("since", "neither the URL nor a header reads it", "put `${meta.since}` there");
  }
  return Since{since->get<std::string>("start"), since->find<Expression>("cursor"),
               since->find<Duration>("overlap").value_or(Duration())};
}

std::string read_from(const Arrival& arrival, const Expression& expression, const polling::Feed& feed) {
  const polling::Feed::Context& context = feed.context();
  const Received origin{0, context.clock(), arrival.meta, arrival.content};
  Message message{context.format->parse(arrival.content, context.charsets)};
  Run run{origin, context.zone};
  return expression({message, run}).text();
}

std::optional<std::string> cursor_after(const std::vector<Arrival>& arrivals, const Expression& cursor,
                                        const polling::Feed& feed) {
  for (std::size_t left = arrivals.size(); left > 0; --left) {
    try {
      if (std::string value = read_from(arrivals[left - 1], cursor, feed); !value.empty()) {
        return value;
      }
    } catch (const Fault&) {
      continue;
    }
  }
  return std::nullopt;
}

bool BodyListener::head(const curl::Head& head) {
  start_ = head;
  answered_ = std::chrono::steady_clock::now();
  if (!is_success(head.status) && !unchanged()) {
    throw Denial(describe_status(head.status), head, feed_.context().clock());
  }
  begin();
  return true;
}

bool BodyListener::body(std::string_view bytes) {
  if (!has_text_ && is_web_page(start_, bytes, *feed_.context().format)) {
    throw Denial("the server answered with a web page", start_, feed_.context().clock());
  }
  has_body_ = has_body_ || !bytes.empty();
  has_text_ = has_text_ || !trim(bytes).empty();
  take(bytes);
  return true;
}

bool BodyListener::unchanged() const { return start_.status == kNotModified; }

// What a source has not stored it asks for again, so stopping need wait for nothing.
Fetcher::Fetcher(const Settings& settings, const polling::Feed& feed, Duration rest)
    : context_(feed.context()),
      rest_(rest),
      client_(settings, {context_.log, context_.clock, context_.stopping, context_.stopping}) {}

curl::Request Fetcher::request(const std::string& since) const {
  const Received origin{0, context_.clock(), {{"since", since}}, share("{}")};
  Message message{json::document_of(Value::Object())};
  Run run{origin, context_.zone, random_number()};
  return client_.settings().request("GET", {message, run});
}

void Fetcher::fetch(curl::Request request, Duration silence, BodyListener& listener) {
  try {
    client_.exchange(std::move(request), after(client_.settings().timeout), silence, listener);
  } catch (const Denial& denial) {
    if (denial.lasting()) {
      give_up(denial.what(), denial.pause());
    }
    throw polling::StayAway(denial.what(), denial.pause());
  }
}

void Fetcher::give_up(const std::string& cause, Duration pause) {
  client_.alert(cause);
  throw polling::StayAway(cause, std::max(pause, rest_));
}

}  // namespace levity::http::client
