#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "adapters/tcp/framer.hpp"

namespace levity::tcp {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using enum Framing::Kind;

std::string describe(const Frame& frame) {
  switch (frame.kind) {
    case Frame::Kind::kOversize:
      return "oversize " + std::to_string(frame.size);
    case Frame::Kind::kFragment:
      return "fragment " + frame.bytes;
    case Frame::Kind::kUnframed:
      return "unframed " + frame.bytes;
    default:
      return frame.bytes;
  }
}

std::vector<std::string> cut(const Framing& framing, std::string_view stream, std::size_t read, bool in_order) {
  Framer framer(framing);
  std::vector<std::string> found;
  for (std::size_t at = 0; at < stream.size(); at += read) {
    std::ranges::transform(framer.feed(stream.substr(at, read)), std::back_inserter(found), describe);
  }
  std::ranges::transform(framer.finish(in_order), std::back_inserter(found), describe);
  return found;
}

/// It must not matter how the stream is cut into reads.
std::vector<std::string> frames(const Framing& framing, std::string_view stream, bool in_order = true) {
  std::vector<std::string> found = cut(framing, stream, stream.size() + 1, in_order);
  for (const std::size_t read : {1, 2, 3, 7}) {
    EXPECT_EQ(cut(framing, stream, read, in_order), found) << "in reads of " << read;
  }
  return found;
}

TEST(TcpFramer, CutsAtADelimiterAndTrimsNothing) {
  EXPECT_THAT(frames({kDelimiter, "", "\r\n"}, " a\r\r\n\r\n\x0B\x1C\r\nrest\r"),
              ElementsAre(" a\r", "", "\x0B\x1C", "fragment rest\r"));
}

TEST(TcpFramer, SkipsPaddingBeforeStartBytesAndKeepsAnythingElse) {
  EXPECT_THAT(frames({kDelimiter, "<<", ">"}, "\r\n<<a> \0<<b>x<y<<c>tail<"s),
              ElementsAre("a", "b", "unframed x<y", "c", "unframed tail<"));
}

TEST(TcpFramer, ReadsLengths) {
  EXPECT_THAT(frames({.kind = kLength, .width = 2}, "\0\1a\0\0\0\3bc"s), ElementsAre("a", "", "fragment bc"));
  EXPECT_THAT(frames({.kind = kLength, .width = 4, .big_endian = false, .counts_itself = true}, "\6\0\0\0ab"s),
              ElementsAre("ab"));
  EXPECT_THAT(frames({.kind = kLength, .width = 3, .digits = true}, "002ab  1c00"),
              ElementsAre("ab", "c", "fragment 00"));
}

TEST(TcpFramer, FindsNothingAfterABadLength) {
  EXPECT_THAT(frames({.kind = kLength, .width = 2, .digits = true}, "01a-101b"), ElementsAre("a", "unframed -101b"));
  EXPECT_THAT(frames({.kind = kLength, .width = 1, .counts_itself = true}, "\0\2a"s), ElementsAre("unframed \0\2a"s));
}

TEST(TcpFramer, TakesOnlyACloseInGoodOrderForAnEnd) {
  EXPECT_THAT(frames({kClose}, "abc"), ElementsAre("abc"));
  EXPECT_THAT(frames({kClose}, "abc", false), ElementsAre("fragment abc"));
  EXPECT_THAT(frames({kClose}, ""), ElementsAre());
}

TEST(TcpFramer, GoesOnAfterAnOversizeFrame) {
  EXPECT_THAT(frames({.kind = kDelimiter, .end = "\n", .max_size = 2}, "ab\nabc\nd\n"),
              ElementsAre("ab", "oversize 3", "d"));
  EXPECT_THAT(frames({.kind = kLength, .width = 1, .max_size = 2}, "\3xyz\2xy"), ElementsAre("oversize 3", "xy"));
}

TEST(TcpFramer, HoldsLittleOfAnOversizeFrame) {
  Framer framer({.kind = kClose, .max_size = kMiB});
  for (int i = 0; i < 100; ++i) {
    framer.feed(std::string(64 * kKiB, 'x'));
  }
  EXPECT_EQ(framer.pending(), 64 * kKiB);
}

TEST(TcpFraming, RefusesWhatWouldNotComeOutAgain) {
  EXPECT_THROW((Framing{kDelimiter, "", "\n"}.wrap("a\nb")), Fault);
  EXPECT_THROW((Framing{kDelimiter, "", "\n\n"}.wrap("a\n")), Fault);
  EXPECT_THROW((Framing{kDelimiter, "<", ">"}.wrap("a<b")), Fault);
  EXPECT_EQ((Framing{.kind = kLength, .width = 1}.head(std::string(255, 'x'))), "\xFF");
  EXPECT_THROW((Framing{.kind = kLength, .width = 1, .counts_itself = true}.head(std::string(255, 'x'))), Fault);
  EXPECT_THROW((Framing{.kind = kLength, .width = 1, .digits = true}.head("0123456789")), Fault);
}

TEST(TcpFramer, GivesBackWhateverCanBeFramed) {
  std::mt19937 random(4);
  const auto text = [&](std::size_t least, std::size_t most) {
    std::string made(least + random() % (most - least + 1), '\0');
    std::ranges::generate(made, [&] { return "ab\n\0\xFF"[random() % 5]; });
    return made;
  };
  for (int round = 0; round < 1000; ++round) {
    const bool digits = random() % 3 == 0;
    const Framing framing =
        round % 4 != 0
            ? Framing{kDelimiter, text(0, 2), text(1, 3)}
            : Framing{kLength, "", "", 1 + random() % 4, digits, digits || random() % 2 == 0, random() % 2 == 0};
    std::vector<std::string> messages;
    std::string stream;
    for (int i = 0; i < 8; ++i) {
      try {
        const std::string message = text(0, 10);
        stream += framing.wrap(message);
        messages.push_back(message);
      } catch (const Fault&) {
        continue;
      }
    }
    ASSERT_EQ(frames(framing, stream), messages) << "round " << round;
  }
}

}  // namespace
}  // namespace levity::tcp
