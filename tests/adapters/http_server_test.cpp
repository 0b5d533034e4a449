#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "adapters/http/server/replies.hpp"
#include "adapters/http/server/target.hpp"
#include "adapters/http/server/wire.hpp"
#include "tests/support/project.hpp"

namespace levity::http::server {
namespace {

using test::fault_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using Seen = std::vector<std::string>;

/// Each request as "TARGET BODY", and a refusal as its status. `piece` gives the size of each read.
Seen read_all(std::string_view stream, FunctionRef<std::size_t()> piece, std::size_t limit = kMiB) {
  using enum RequestReader::Event;
  RequestReader reader;
  Seen seen;
  try {
    while (!stream.empty()) {
      const std::string_view bytes = stream.substr(0, piece());
      stream.remove_prefix(bytes.size());
      reader.feed(bytes);
      for (auto event = reader.next(); event != kNone; event = reader.next()) {
        if (event == kHead) {
          reader.keep_body(limit);
        } else {
          seen.push_back(event == kOverflow ? "overflow" : reader.head().target + ' ' + reader.take_body());
        }
      }
    }
  } catch (const Refusal& refusal) {
    seen.push_back(std::to_string(refusal.status()));
  }
  return seen;
}

/// A stream is read alike whole and a byte at a time.
void expect_read(const std::string& stream, const Seen& expected, std::size_t limit = kMiB) {
  EXPECT_EQ(read_all(stream, [&] { return stream.size(); }, limit), expected) << stream.substr(0, 200);
  EXPECT_EQ(read_all(stream, []() -> std::size_t { return 1; }, limit), expected) << stream.substr(0, 200);
}

std::string post(std::string_view rest) { return "POST /a HTTP/1.1\r\n" + std::string(rest); }
std::string chunked(const std::string& rest) { return post("Transfer-Encoding: chunked\r\n\r\n" + rest); }

TEST(HttpWire, FindsEachBodyByItsFraming) {
  expect_read(post("Content-Length: 2\r\n\r\nhi\r\n") + "GET /b HTTP/1.0\r\n\r\n", {"/a hi", "/b "});
  expect_read(chunked("1;note=x\r\nh\r\n1\r\ni\r\n0\r\nDigest: none\r\n\r\n") + chunked("0\r\n\r\n"), {"/a hi", "/a "});
}

TEST(HttpWire, RefusesFramingThatIsInDoubt) {
  for (const char* headers :
       {"Content-Length: 1\r\nContent-Length: 2", "Content-Length: +1", "Content-Length : 1", "Content-Length: -1",
        "Content-Length: 1\r\nTransfer-Encoding: chunked", "Transfer-Encoding: chunked\r\nContent-Length: 1",
        "Transfer-Encoding: identity\r\nContent-Length: 1", "Transfer-Encoding: chunked, gzip",
        "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked", "A: b\nContent-Length: 1"}) {
    expect_read(post(headers) + "\r\n\r\n0\r\n\r\n", {"400"});
  }
  expect_read("POST /a HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", {"400"});
  expect_read(post("Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n"), {"501"});
  expect_read(chunked("1\r\nhi\r\n0\r\n\r\n"), {"400"});
  expect_read(chunked("10000000000000000\r\nhi\r\n0\r\n\r\n"), {"400"});
}

TEST(HttpWire, LimitsEveryPartOfARequest) {
  const std::string filler(RequestReader::kLargestHead / 2, 'x');
  std::string many;
  for (std::size_t i = 0; i <= RequestReader::kMostHeaders; ++i) {
    many += "A: b\r\n";
  }
  expect_read(post("A: " + filler + "\r\n\r\n"), {"/a "});
  expect_read(post("A: " + filler + "\r\nB: " + filler + "\r\n\r\n"), {"431"});
  expect_read("GET /" + filler + filler + " HTTP/1.1\r\n\r\n", {"431"});
  expect_read(post(many + "\r\n"), {"431"});
  expect_read(chunked("1;" + filler + filler), {"431"});
  expect_read(chunked("3\r\nabc\r\n0\r\n\r\n"), {"/a abc"}, 3);
  expect_read(chunked("3\r\nabc\r\n1\r\nd\r\n0\r\n\r\n"), {"overflow", "/a "}, 3);
}

class HttpStreams : public testing::Test {
 protected:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::string noise() {
    constexpr std::string_view kAlphabet("\r\n\r\n05a;: \x1C\xFF\0", 13);
    std::string bytes(below(20), ' ');
    std::ranges::generate(bytes, [&] { return kAlphabet[below(kAlphabet.size())]; });
    return bytes;
  }

  std::string request_with(std::string_view body) {
    if (below(2) == 0) {
      return post(fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body));
    }
    std::string chunks;
    while (!body.empty()) {
      const std::string_view chunk = body.substr(0, 1 + below(18));
      chunks += fmt::format("{:x}\r\n{}\r\n", chunk.size(), chunk);
      body.remove_prefix(chunk.size());
    }
    return chunked(chunks + (below(2) == 0 ? "0\r\n\r\n" : "0;a\r\nB: c\r\n\r\n"));
  }

  Seen read_in_pieces(const std::string& stream) {
    return read_all(stream, [&] { return 1 + below(12); });
  }

 private:
  std::mt19937 random_{4};
};

TEST_F(HttpStreams, GiveTheSameBodiesHoweverTheyAreCut) {
  for (int round = 0; round < 1000; ++round) {
    std::string stream;
    Seen expected;
    for (std::size_t count = 1 + below(3); count > 0; --count) {
      const std::string body = noise();
      stream += request_with(body);
      expected.push_back("/a " + body);
    }
    ASSERT_EQ(read_in_pieces(stream), expected) << stream;
  }
}

TEST_F(HttpStreams, ThatAreDamagedGiveTheSameRequestsHoweverTheyAreCut) {
  const auto requests = [](Seen seen) {
    std::erase(seen, "400");
    return seen;
  };
  for (int round = 0; round < 3000; ++round) {
    std::string stream = request_with(noise()) + request_with(noise());
    stream.replace(below(stream.size()), below(3), noise().substr(0, 2));
    ASSERT_EQ(requests(read_in_pieces(stream)), requests(read_all(stream, [&] { return stream.size(); }))) << stream;
  }
}

TEST(HttpTarget, IsDecoded) {
  const Target target = Target::parse("http://host:80/a+b/c%2Fd/?id=sys|4%262&x=a+b&&x=%C3%A9&flag");
  EXPECT_THAT(target.segments, ElementsAre("a+b", "c/d"));
  EXPECT_THAT(target.query, ElementsAre(Pair("id", "sys|4&2"), Pair("x", "a b,é"), Pair("flag", "")));
  for (const char* bad : {"a", "*", "/%", "/%4", "/%zz", "/?a=%FF", "/%00", "/a/../b", "/a/%2e%2E", "/a%2F..%2Fb"}) {
    EXPECT_THROW(Target::parse(bad), Refusal) << bad;
  }
}

TEST(HttpPath, GivesItsParameters) {
  const auto match = [](const char* pattern, const char* path) {
    const auto parameters = PathPattern(pattern).match(Target::parse(path));
    return parameters ? to_json(*parameters) : "no";
  };
  EXPECT_EQ(match("/", "/"), "{}");
  EXPECT_EQ(match("/a", "/a/"), "{}");
  EXPECT_EQ(match("/a", "/a/b"), "no");
  EXPECT_EQ(match("/a", "/A"), "no");
  EXPECT_EQ(match("/a/{id}/c", "/a/1%2F2/c"), R"({"id":"1/2"})");
  EXPECT_EQ(match("/a/{id}/c", "/a//c"), "no");
  EXPECT_EQ(match("/a/*", "/a/b/c"), R"({"rest":"b/c"})");
  EXPECT_EQ(match("/a/*", "/a"), R"({"rest":""})");
  EXPECT_EQ(match("/a/*", "/ab"), "no");
}

TEST(HttpPath, SaysWhatIsWrongWithIt) {
  const auto fault = [](const char* pattern) { return fault_of([&] { PathPattern{pattern}.shape(); }); };
  EXPECT_THAT(fault("a"), HasSubstr("starts with `/`"));
  EXPECT_THAT(fault("/a?b=c"), HasSubstr("no query"));
  EXPECT_THAT(fault("/*/a"), HasSubstr("can only end"));
  EXPECT_THAT(fault("/a{id}"), HasSubstr("whole segment"));
  EXPECT_THAT(fault("/{id}/{id}"), HasSubstr("twice"));
}

TEST(HttpAnswer, PassesOnOnlyARefusalThatIsAboutTheRequest) {
  const auto told = [](const char* code, const char* format = "json") {
    const HttpReply reply = answer_reply({Response::Kind::kRefused, share("inner"), format, code}, "GET");
    return std::to_string(reply.status) + (reply.body == "inner" ? " with content" : "");
  };
  EXPECT_EQ(told("404"), "404 with content");
  EXPECT_EQ(told("AE", "hl7"), "422 with content");
  EXPECT_EQ(told("503"), "503");
  for (const char* code : {"401", "403", "407", "302", "500", "23505", ""}) {
    EXPECT_EQ(told(code), "502") << code;
  }
}

TEST(HttpAnswer, KeepsTheTextOfAHeaderInThatHeader) {
  const TextPairs headers{{"X-Name", "a\r\nB: c"}, {"content-type", "x/y"}, {"Content-Length", "0"}};
  std::string bytes;
  write_reply(bytes, answer_reply({Response::Kind::kAnswered, share("{}"), "json", "201", headers}, "GET"), {}, false,
              Time());

  EXPECT_THAT(bytes, testing::StartsWith("HTTP/1.1 201 Created\r\nDate: Thu, 01 Jan 1970 00:00:00 GMT\r\n"));
  EXPECT_THAT(bytes, testing::EndsWith("\r\nX-Name: a%0D%0AB: c\r\ncontent-type: x/y\r\nContent-Length: 2\r\n\r\n{}"));
  EXPECT_THAT(bytes, Not(HasSubstr("application/json")));
}

}  // namespace
}  // namespace levity::http::server
