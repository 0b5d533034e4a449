#include <gtest/gtest.h>

#include <random>
#include <ranges>
#include <vector>

#include "parsers/hl7/order.hpp"

namespace levity::hl7 {
namespace {

/// Adds segments that fit the element.
void generate(const Element& element, std::mt19937& random, std::vector<Name>& names) {
  const auto turns = (element.required || random() % 2 == 0 ? 1 : 0) + (element.repeats ? random() % 2 : 0);
  for (std::size_t turn = 0; turn < turns; ++turn) {
    if (element.kind == Element::Kind::kSegment) {
      names.push_back(name_of(element.name));
    } else if (element.kind == Element::Kind::kChoice) {
      generate(element.members[random() % element.members.size()], random, names);
    } else {
      for (const Element& member : element.members) {
        generate(member, random, names);
      }
    }
  }
}

std::vector<Departure> departures(const Element& structure, const std::vector<Name>& names) {
  return departures_from(structure, names, [](Name) { return false; }, 10);
}

/// Takes out what is out of place, and puts in what is missing.
std::vector<Name> mended(std::vector<Name> names, const std::vector<Departure>& found) {
  for (const Departure& each : std::views::reverse(found)) {
    const auto at = names.begin() + static_cast<std::ptrdiff_t>(each.index);
    each.missing == kNoName ? names.erase(at) : names.insert(at, each.missing);
  }
  return names;
}

TEST(Hl7Order, OneFaultGivesAtMostOneDepartureWhichMendsIt) {
  std::mt19937 random(3);
  for (const char* name : {"ORU_R01", "ORM_O01", "ADT_A01", "OML_O21", "SIU_S12"}) {
    const Element& structure = *Dictionary::nearest("2.5.1").structure(name);
    for (int round = 0; round < 12; ++round) {
      std::vector<Name> names;
      generate(structure, random, names);
      ASSERT_TRUE(departures(structure, names).empty()) << name;

      const Name other = names[random() % names.size()];
      const auto at = names.begin() + static_cast<std::ptrdiff_t>(random() % names.size());
      round % 2 == 0 ? names.erase(at) : names.insert(at, other);
      const std::vector<Departure> found = departures(structure, names);
      EXPECT_LE(found.size(), 1) << name;
      EXPECT_TRUE(departures(structure, mended(names, found)).empty()) << name;
    }
  }
}

TEST(Hl7Order, StopsOnceItHasEnough) {
  const std::vector<Name> names(1000, name_of("PID"));
  EXPECT_EQ(departures(*Dictionary::nearest("2.5").structure("ACK"), names).size(), 11);
}

}  // namespace
}  // namespace levity::hl7
