#include "adapters/mllp/framer.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <utility>

namespace levity::mllp {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using Found = std::vector<std::string>;

// In octal, 0B is \v and 1C is \34.
std::string framed(const std::string& content) { return "\v" + content + "\34\r"; }

void describe(const std::vector<Frame>& frames, Found& found) {
  constexpr std::array kNames{"", "oversize ", "fragment ", "unframed "};
  for (const Frame& frame : frames) {
    const std::string cut = frame.size == frame.bytes.size() ? "" : " of " + std::to_string(frame.size);
    found.push_back(kNames.at(static_cast<std::size_t>(frame.kind)) + frame.bytes + cut);
  }
}

Found described(const std::vector<Frame>& frames) {
  Found found;
  describe(frames, found);
  return found;
}

/// Feeds a stream in reads of the sizes that `next_size` gives, and ends it.
template <typename NextSize>
Found read_in_pieces(std::string_view stream, const Framing& framing, NextSize next_size) {
  Framer framer(framing);
  Found found;
  while (!stream.empty()) {
    const std::string_view piece = stream.substr(0, next_size());
    describe(framer.feed(piece), found);
    stream.remove_prefix(piece.size());
  }
  describe(framer.finish(), found);
  EXPECT_EQ(framer.pending(), 0);
  return found;
}

Found read_whole(std::string_view stream, const Framing& framing = {}) {
  return read_in_pieces(stream, framing, [&] { return stream.size(); });
}

/// What a stream holds, which must be the same when it is split at any byte, and at every byte.
Found frames_in(std::string_view stream, const Framing& framing = {}) {
  Found whole = read_whole(stream, framing);
  EXPECT_EQ(read_in_pieces(stream, framing, [] { return 1; }), whole);
  for (std::size_t split = 1; split < stream.size(); ++split) {
    std::size_t size = split;
    EXPECT_EQ(read_in_pieces(stream, framing, [&] { return std::exchange(size, stream.size()); }), whole) << split;
  }
  return whole;
}

TEST(Framer, GivesEveryFrameOfARead) {
  EXPECT_THAT(frames_in(framed("one\r") + framed("two") + framed("three")), ElementsAre("one\r", "two", "three"));
}

TEST(Framer, GivesAFrameWithItsLastByteAndKeepsTheRest) {
  Framer framer({});
  EXPECT_THAT(framer.feed("\vone\34"), IsEmpty());
  EXPECT_THAT(described(framer.feed("\r\vtw")), ElementsAre("one"));
  EXPECT_EQ(framer.pending(), 2);
  EXPECT_THAT(described(framer.feed("o\34\r")), ElementsAre("two"));
}

TEST(Framer, JoinsALargeMessageFromManyReads) {
  const std::string document(300'000, 'x');
  for (const std::size_t size : {1000, 65'536, 300'002}) {
    EXPECT_TRUE(read_in_pieces(framed(document) + framed("next"), {}, [&] { return size; }) ==
                (Found{document, "next"}));
  }
}

TEST(Framer, SkipsAndCountsPaddingAndIgnoresEmptyFrames) {
  const std::string stream = "\0\0"s + framed("one") + "\n" + framed("") + framed("\r\n") + framed("two") + "\0"s;
  EXPECT_THAT(frames_in(stream), ElementsAre("one", "two"));
  Framer framer({});
  framer.feed(stream);
  EXPECT_EQ(framer.padding(), 4);
}

TEST(Framer, TakesALoneEndByteBeforeANewFrameOrAClose) {
  EXPECT_THAT(frames_in("\vone\34\vtwo\34\n\vthree\34"), ElementsAre("one", "two", "three"));
}

TEST(Framer, TakesALoneEndByteAfterSilenceAndSwallowsALateCr) {
  Framer framer({});
  framer.feed("\vone\34");
  ASSERT_TRUE(framer.unsettled());
  EXPECT_THAT(described(framer.settle()), ElementsAre("one"));
  EXPECT_THAT(described(framer.feed("\r" + framed("two"))), ElementsAre("two"));
}

TEST(Framer, SilenceDoesNotEndAFrameWithoutAnEndByte) {
  Framer framer({});
  framer.feed("\vone\34two\r");
  EXPECT_THAT(framer.settle(), IsEmpty());
  EXPECT_THAT(described(framer.finish()), ElementsAre("fragment one\34two\r"));
}

TEST(Framer, NeedsAllEndBytesUnlessLenient) {
  EXPECT_THAT(frames_in("\vone\34", {.lenient = false}), ElementsAre("fragment one\34"));
}

TEST(Framer, KeepsAndCountsAStrayEndByte) {
  EXPECT_THAT(frames_in("\va\34b\34\34\r\vc\34d\34"), ElementsAre("a\34b\34", "c\34d"));
  Framer framer({});
  framer.feed(framed("a\34b"));
  EXPECT_EQ(framer.strays(), 1);
}

TEST(Framer, FindsOtherFrameBytes) {
  EXPECT_THAT(frames_in("\va\rb\r\f\vc\r\r\f", {.end = "\r\f", .lenient = false}), ElementsAre("a\rb", "c\r"));
  EXPECT_THAT(frames_in("<<a<b>c>><<d>>", {"<<", ">>", false}), ElementsAre("a<b>c", "d"));
  EXPECT_THAT(frames_in("\2a\3\2b\3", {"\2", "\3"}), ElementsAre("a", "b"));
}

TEST(Framer, KeepsBytesOutsideFrames) {
  EXPECT_THAT(frames_in("hello\r\n" + framed("one") + "bye"), ElementsAre("unframed hello\r\n", "one", "unframed bye"));
}

TEST(Framer, NeverJoinsAnAbandonedFrameToTheNext) {
  for (const std::string next :
       {"MSH|^~\\&|", "BHS|^~\\&|", "FHS|^~\\&|", "\xEF\xBB\xBFMSH|^~\\&|", "\r\nMSH:;~\\&:"}) {
    EXPECT_THAT(frames_in("\vOBX|1|NM|K||1" + framed(next)), ElementsAre("fragment OBX|1|NM|K||1", next));
  }
}

TEST(Framer, AnEmptyFrameDoesNotCompleteAnAbandonedOne) {
  EXPECT_THAT(frames_in("\vOBX|1|NM|K||1" + framed("")), ElementsAre("fragment OBX|1|NM|K||1"));
}

TEST(Framer, AnAbandonedFrameDoesNotCountTowardsTheSizeOfTheNext) {
  EXPECT_THAT(frames_in("\v0123456789" + framed("MSH|^~\\&"), {.max_size = 12}),
              ElementsAre("fragment 0123456789", "MSH|^~\\&"));
}

TEST(Framer, ALineBreakInTextIsNotANewFrame) {
  const std::string report = "OBX|1|TX|||Genes:\vMSH2 intact\vMSH6 lost\v\r";
  EXPECT_THAT(frames_in(framed(report)), ElementsAre(report));
}

TEST(Framer, TheSizeLimitIsInclusive) {
  EXPECT_THAT(frames_in(framed("1234") + framed("12345"), {.max_size = 4}), ElementsAre("1234", "oversize 12345"));
}

TEST(Framer, HoldsOnlyTheBeginningOfAnOversizeFrame) {
  Framer framer({.max_size = 100'000});
  framer.feed("\vbegin");
  for (int read = 0; read < 100; ++read) {
    framer.feed(std::string(50'000, 'x'));
    ASSERT_LE(framer.pending(), 100'000);
  }
  const std::string kept = "begin" + std::string(Framer::kKeptOfOversize - 5, 'x');
  EXPECT_TRUE(described(framer.feed("\34\r" + framed("next"))) == (Found{"oversize " + kept + " of 5000005", "next"}));
}

TEST(Framer, GivesEndlessUnframedBytesInPieces) {
  const std::string piece(Framer::kLongestUnframed, 'x');
  const Found expected{"unframed " + piece, "unframed " + piece, "unframed end"};
  for (const std::size_t size : {60'000, 3'000'000}) {
    EXPECT_TRUE(read_in_pieces(piece + piece + "end", {}, [&] { return size; }) == expected);
  }
}

/// The # stands for content, which must all come out again.
std::string random_stream(std::mt19937& random, const Framing& framing) {
  const std::array<std::string, 12> pieces{framing.start,
                                           framing.start,
                                           framing.end,
                                           framing.end.substr(0, 1),
                                           framing.start.substr(0, 1),
                                           "MSH|^~\\&",
                                           "MSH",
                                           "\r",
                                           "\n",
                                           "\0"s,
                                           "#",
                                           "##########"};
  std::string stream;
  for (auto count = random() % 30; count > 0; --count) {
    stream += pieces.at(random() % pieces.size());
  }
  return stream;
}

TEST(Framer, AnyCuttingGivesTheSameFramesAndLosesNothing) {
  const std::array<Framing, 6> framings{
      {{}, {.lenient = false}, {.max_size = 16}, {.end = "\r\f", .lenient = false}, {"\2\2", "\3\4\5"}, {"\1", "\1"}}};
  std::mt19937 random(1);
  for (std::size_t round = 0; round < 12'000; ++round) {
    const Framing& framing = framings.at(round % framings.size());
    const std::string stream = random_stream(random, framing);
    const Found whole = read_whole(stream, framing);
    ASSERT_EQ(read_in_pieces(stream, framing, [&] { return 1 + random() % (1 + round % 7); }), whole)
        << testing::PrintToString(stream);
    std::ptrdiff_t content = 0;
    for (const std::string& frame : whole) {
      content += std::ranges::count(frame, '#');
    }
    ASSERT_EQ(content, std::ranges::count(stream, '#')) << testing::PrintToString(stream);
  }
}

}  // namespace
}  // namespace levity::mllp
