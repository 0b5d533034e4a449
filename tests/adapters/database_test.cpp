#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "adapters/database/harvest.hpp"

namespace levity::database {
namespace {

using enum Dialect;
using testing::ElementsAre;

std::string sql_of(std::string_view text, Dialect dialect) { return compile(text, dialect).at(0)->sql; }

std::string json_of(Field::Kind kind, std::string text) {
  std::string json;
  Field{kind, std::move(text)}.append_json(json);
  return json;
}

TEST(Statement, EachNameBecomesAPlace) {
  EXPECT_EQ(sql_of("select :a::int, :b, :a, x[i:j], y ? 'k'", kPostgresql), "select $1::int, $2, $3, x[i:j], y ? 'k'");
  EXPECT_EQ(sql_of("set @x := :a --:b", kMariadb), "set @x := ? --?");
  EXPECT_THAT(compile("select :a, :b, :a", kSqlite).at(0)->names, ElementsAre("a", "b", "a"));
}

TEST(Statement, SemicolonsCutItExceptInABlockOrForOdbc) {
  EXPECT_EQ(compile("delete from a; delete from b; -- done", kSqlite).size(), 2);
  EXPECT_EQ(compile("begin not atomic delete from a; end", kMariadb).size(), 1);
  EXPECT_EQ(compile("declare @x int; select @x", kOdbc).size(), 1);
}

TEST(Statement, WhatCannotWorkIsRefused) {
  for (const char* text : {"select 'a", "select /* a /* b */", "select $x$ a", "select $1", "begin; select 1",
                           "select 1; COMMIT", " -- nothing"}) {
    EXPECT_THROW(compile(text, kPostgresql), Fault) << text;
  }
  EXPECT_THROW(compile("select ?", kMariadb), Fault);
}

TEST(Statement, QuotesAndCommentsHideWhateverIsInThem) {
  const std::vector<std::pair<Dialect, std::vector<std::string>>> hiders{
      {kPostgresql,
       {"':a;\\'", "E'''\\':a;'", "\":a;\"", "$$':a;$$", "$t$ $$ :a; $t$", "/* /* ' */ :a; */", "-- ':a;\n", "a$b$"}},
      {kMariadb, {"'\\':a;'", "\"\\\":a\"", "`:a;`", "# ':a?\n", "/* /* :a */"}},
      {kSqlite, {"':a;'''", "[:a;']", "`?`", "--:a\n"}}};
  std::mt19937 dice(4);
  for (int round = 0; round < 300; ++round) {
    const auto& [dialect, pieces] = hiders[dice() % hiders.size()];
    std::string text = "select ";
    std::string expected = text;
    for (int place = 1; place <= 5; ++place) {
      const std::string& piece = pieces[dice() % pieces.size()];
      text += piece + ",:p,";
      expected += piece + (dialect == kPostgresql ? ",$" + std::to_string(place) + ',' : ",?,");
    }
    ASSERT_EQ(sql_of(text, dialect), expected);
  }
}

TEST(Location, AUrlIsTakenApart) {
  const Location location = Location::parse("postgres://me:p%2F@ss@[::1]:5433,two/lab?options=-c%20a%3Db", "/");

  EXPECT_EQ(location.parameters, (TextPairs{{"host", "::1,two"},
                                            {"port", "5433,"},
                                            {"user", "me"},
                                            {"password", "p/@ss"},
                                            {"dbname", "lab"},
                                            {"options", "-c a=b"}}));
  EXPECT_EQ(Location::parse("sqlite:a.db", "/etc/levity").target, "/etc/levity/a.db");
  EXPECT_EQ(Location::parse("odbc:lab", "/").target, "DSN=lab");
}

TEST(Field, JsonKeepsWhatTheDatabaseMeans) {
  using enum Field::Kind;
  EXPECT_EQ(json_of(kNumber, "78.90"), "78.90");
  EXPECT_EQ(json_of(kNumber, "007"), "7");
  EXPECT_EQ(json_of(kNumber, "-.50"), "-0.50");
  EXPECT_EQ(json_of(kTime, "2027-01-02 12:00:00.5-03:30"), R"("2027-01-02T12:00:00.5-03:30")");
  EXPECT_EQ(json_of(kTime, "infinity"), R"("infinity")");
}

TEST(Field, ABookmarkKeepsItAsItWas) {
  const Fields fields{{}, {Field::Kind::kText, ""}, {Field::Kind::kBinary, std::string("\0, \n\xff", 5)}};

  EXPECT_EQ(unpack(pack(fields)), fields);
}

TEST(RowNames, EqualRowsDifferWithinAResultAndAgreeAcrossResults) {
  RowNames names;
  const std::string first = names.name("row");
  for (std::size_t i = 0; i < RowNames::kReach; ++i) {
    names.name(std::to_string(i));
  }

  EXPECT_NE(names.name("row"), first);
  EXPECT_EQ(RowNames().name("row"), first);
}

}  // namespace
}  // namespace levity::database
