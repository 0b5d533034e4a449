#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "adapters/http/client/events.hpp"
#include "adapters/http/client/response.hpp"
#include "adapters/http/client/target.hpp"
#include "adapters/http/media.hpp"
#include "tests/support/project.hpp"

namespace levity::http::client {
namespace {

using namespace std::chrono_literals;
using enum EventReader::Framing;
using testing::ElementsAre;
using testing::HasSubstr;

std::string url_with(std::string_view before, std::string value, std::string_view after = "") {
  return fill_url(std::array{Piece{before, std::move(value)}, Piece{after, {}}});
}

/// Each event as "type id data", with the stream fed `step` bytes at a time.
std::vector<std::string> events_in(std::string_view stream, EventReader::Framing framing = kEvents,
                                   std::size_t step = 1) {
  std::vector<std::string> events;
  EventReader reader(framing, 20, "0");
  const auto keep = [&](const Event& event) {
    events.push_back(event.type + ' ' + reader.last_id() + ' ' + (event.too_large ? "too large" : event.data));
  };
  for (std::size_t at = 0; at < stream.size(); at += step) {
    reader.feed(stream.substr(at, step), keep);
  }
  reader.finish(false, keep);
  return events;
}

std::string check(const std::string& options, const std::string& rest = "") {
  const test::Project project;
  project.channel("destinations: {out: {http: {" + options + "}, " + rest + "}}");
  return project.check();
}

std::string check_source(const std::string& source) {
  const test::Project project;
  project.write("channels/test.yaml", "source: {" + source + "}");
  return project.check();
}

TEST(HttpUrl, EncodesValuesAndLeavesTheConfigurationsOwnNotation) {
  EXPECT_EQ(url_with("http://h/a b/", "x/y?é", "?s=a|b%2F"), "http://h/a%20b/x%2Fy%3F%C3%A9?s=a|b%2F");
  EXPECT_EQ(url_with("http://h/?a=/", ".."), "http://h/?a=/..");
  EXPECT_EQ(url_with("http://h/file", "", ".json"), "http://h/file.json");
}

TEST(HttpUrl, RefusesAValueThatChangesThePathsShape) {
  EXPECT_THAT(test::fault_of([] { url_with("http://h/a/", "..", "/b"); }), HasSubstr("`..`"));
  EXPECT_THAT(test::fault_of([] { url_with("http://h/a/.", ".", "?b"); }), HasSubstr("`..`"));
  EXPECT_THAT(test::fault_of([] { url_with("http://h/a/", ""); }), HasSubstr("empty"));
  EXPECT_THAT(test::fault_of([] { url_with("http://h/a/", "", "?b=/c"); }), HasSubstr("empty"));
  EXPECT_THAT(test::fault_of([] { url_with("http://h/", std::string(70'000, 'a')); }), HasSubstr("64 KiB"));
}

TEST(HttpLinks, TheNextIsFoundAmongOthers) {
  EXPECT_EQ(next_link(R"(<a>; rel=prev, <b?x=1,2;3>; title="c, <d>; rel=next"; REL="last Next")"), "b?x=1,2;3");
  EXPECT_EQ(next_link(R"(<a>; title="x; rel=next", <b>; rel=next-archive)"), "");
  EXPECT_EQ(next_link("<a; rel=next"), "");
}

TEST(HttpResponses, RetryAfterIsCapped) {
  const auto pause = [](const char* text) { return retry_after({{}, 503, {{"retry-after", text}}}, Time()); };
  EXPECT_EQ(pause("7"), 7s);
  EXPECT_EQ(pause("86400"), 10min);
  EXPECT_EQ(pause("99999999999999999999999"), 10min);
}

TEST(HttpResponses, GiveAFormatAndHeadersWithoutCookies) {
  const curl::Head head{{}, 200, {{"content-type", "Application/FHIR+json; a=b"}, {"set-cookie", "s"}, {"x", "\xE9"}}};
  EXPECT_EQ(format_of(media_type(head)), "json");
  EXPECT_EQ(format_of("image/png"), "bytes");
  EXPECT_EQ(meta_of(head), (TextPairs{{"header.content-type", "Application/FHIR+json; a=b"}, {"header.x", "é"}}));
}

TEST(ServerSentEvents, FollowTheStandard) {
  EXPECT_THAT(events_in("\xEF\xBB\xBF"
                        "data: a\r\ndata\r\ndata:  b\r\n\r\n: note\nevent: e\nid: 1\nother: x\ndata:c\r\r"),
              ElementsAre("message 0 a\n\n b", "e 1 c"));
  EXPECT_THAT(events_in("event: e\nid: 1\n\ndata: a\n\nid\ndata: b\n\ndata: cut\n"),
              ElementsAre("message 1 a", "message  b"));
}

TEST(ServerSentEvents, OneThatIsTooLargeFailsAlone) {
  EXPECT_THAT(events_in("data: 0123456789\ndata: 0123456789\nid: 1\n\ndata: a\n\n"),
              ElementsAre("message 1 too large", "message 1 a"));
}

TEST(StreamedLines, ALastOneWithNoEndCountsOnlyIfItIsPlainlyWhole) {
  EXPECT_THAT(events_in("1\r\n\n{\"a\":1}", kLines), ElementsAre(" 0 1", " 0 {\"a\":1}"));
  EXPECT_THAT(events_in("{\"a\":{}", kLines), ElementsAre());
}

TEST(ServerSentEvents, DoNotDependOnHowTheStreamIsCut) {
  const std::array<const char*, 9> words{"data:", "id: ", "event:", "\r", "\n", "\r\n", "\n\n", "text ", ":"};
  std::mt19937 dice(1);
  for (int round = 0; round < 500; ++round) {
    std::string stream;
    while (stream.size() < 200) {
      stream += words.at(dice() % words.size());
    }
    ASSERT_EQ(events_in(stream, kEvents, 1 + dice() % 7), events_in(stream, kEvents, stream.size())) << stream;
  }
}

TEST(HttpOptions, AMessageCannotChooseTheHost) {
  EXPECT_EQ(check("url: 'https://[::1]:8443?id=${PID-3}'"), "");
  for (const std::string url : {"${PID-3}", "http://${PID-3}/a", "http://h${PID-3}/a", "http://h:80${PID-3}",
                                "http://h${if PID-3}/a${else}.${PID-4}${end}"}) {
    EXPECT_THAT(check("url: '" + url + "'"), HasSubstr("cannot choose the scheme, host or port")) << url;
  }
}

TEST(HttpOptions, RefuseWhatCannotWork) {
  const std::string url = "url: 'http://h/', ";
  EXPECT_THAT(check("url: 'ftp://h/'"), HasSubstr("http or https"));
  EXPECT_THAT(check("url: 'http://h:70000/'"), HasSubstr("http or https"));
  EXPECT_THAT(check("url: 'http://me:pw@h/'"), HasSubstr("`auth:`"));
  EXPECT_THAT(check("url: 'http://h/a#${PID-3}'"), HasSubstr("%23"));
  EXPECT_THAT(check(url + "tls: true"), HasSubstr("nothing would be encrypted"));
  EXPECT_THAT(check(url + "headers: {'A B': c}"), HasSubstr("cannot name a header"));
  EXPECT_THAT(check(url + "headers: {Content-Length: 1}"), HasSubstr("follows from the body"));
  EXPECT_THAT(check(url + "headers: {authorization: a}, auth: {token: b}"), HasSubstr("Authorization too"));
  EXPECT_THAT(check(url + "auth: {user: a}"), HasSubstr("go together"));
  EXPECT_THAT(check(url + "proxy: 'h:3128'"), HasSubstr("socks5"));
  EXPECT_THAT(check(url + "max_response: 1GiB"), HasSubstr("512MiB"));
  EXPECT_THAT(check(url, "on_reply: [{code: 200, action: hold}]"), HasSubstr("no code `200`"));
  EXPECT_THAT(check_source("http_poll: 'http://h/?a=${meta.since}'"), HasSubstr("no first value"));
  EXPECT_THAT(check_source("http_poll: {" + url + "since: {start: 0}}"), HasSubstr("reads it"));
}

}  // namespace
}  // namespace levity::http::client
