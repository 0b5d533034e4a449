#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "adapters/net/allow.hpp"
#include "adapters/net/complaints.hpp"
#include "engine/options.hpp"

namespace levity::net {
namespace {

bool allows(const std::string& entry, const std::string& host) { return AllowList({entry}).allows(host); }

TEST(AllowList, TakesAddressesAndRanges) {
  EXPECT_TRUE(AllowList().allows("192.0.2.1"));
  EXPECT_TRUE(allows("192.0.2.1", "192.0.2.1"));
  EXPECT_FALSE(allows("192.0.2.1", "192.0.2.10"));
  EXPECT_TRUE(allows("192.0.2.64/27", "192.0.2.95"));
  EXPECT_FALSE(allows("192.0.2.64/27", "192.0.2.96"));
  EXPECT_TRUE(allows("2001:db8::/33", "2001:db8:7fff::1"));
  EXPECT_FALSE(allows("2001:db8::/33", "2001:db8:8000::1"));
  EXPECT_TRUE(allows("fe80::/10", "fe80::1%eth0"));
}

TEST(AllowList, KnowsAMappedAddressAsIpv4) {
  EXPECT_TRUE(allows("192.0.2.0/24", "::ffff:192.0.2.7"));
  EXPECT_TRUE(allows("::ffff:192.0.2.0/120", "192.0.2.7"));
  EXPECT_FALSE(allows("::/0", "::ffff:192.0.2.7"));
  EXPECT_FALSE(allows("0.0.0.0/0", "::1"));
}

TEST(AllowList, RefusesWhatIsDoubtful) {
  for (const std::string entry : {"", "lab", "10.1", "010.0.0.1", "10.0.0.0/33", "10.0.0.0/", "10.0.0.1/8", "::/129"}) {
    EXPECT_THROW(allows(entry, ""), OptionFault) << entry;
  }
}

TEST(Complaints, AreLoggedOnceAMinuteAndOtherwiseCounted) {
  std::vector<std::string> lines;
  Time now;
  Complaints complaints(Log([&](Log::Level, const std::string& line) { lines.push_back(line); }), [&] { return now; });
  for (int i = 0; i < 100; ++i) {
    complaints.warn(std::to_string(i / 2));
  }
  EXPECT_EQ(lines.size(), Complaints::kMostInPeriod);

  lines.clear();
  now += Complaints::kPeriod;
  complaints.warn("0");
  EXPECT_THAT(lines, testing::ElementsAre("80 more warnings about peers were not logged", "0"));
}

}  // namespace
}  // namespace levity::net
