#include <gmock/gmock.h>

#include "tests/support/examples.hpp"
#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using testing::MatchesRegex;

TEST(ChoiceFunctions, EvaluateOnlyWhatTheyNeed) {
  expect_values({{"[if(true, 1, fail('x')), if('', fail('x'), 2), if(false, 1)]", R"([1,2,""])"},
                 {"[default('', null, 'a', fail('x')), default('', null), required(0)]", R"(["a",null,0])"},
                 {"[empty([]), empty(' '), exists(MSH), exists(PID)]", "[true,false,true,false]"}});
  expect_faults({{"required(PID-3, 'no MRN')", "PID-3 is required, but is empty: no MRN"},
                 {"fail('why')", "fail() was called: why"}});
}

TEST(TextFunctions, CountCharactersAsAReaderDoes) {
  expect_values(
      {{"[upper('straße é'), lower('ÉA'), title('éVA de la')]", R"(["STRASSE É","éa","Éva De La"])"},
       {"[length('e\u0301😀'), length('abc'), length(null)]", "[2,3,0]"},
       {"left('e\u0301tude', 1)", "e\u0301"},
       {"[right('añb', 2), right('a', 5), left('a', 0)]", R"(["ñb","a",""])"},
       {"[substring('añbc', 2, 2), substring('abc', -2), substring('abc', 9)]", R"(["ñb","bc",""])"},
       {"[pad_left('é', 3, '0'), pad_right('a', 2), pad_left('abc', 2), pad_left('', 2)]", R"(["00é","a ","abc",""])"},
       {"trim('\u3000 a b\t')", "a b"}});
  expect_faults({{"substring('a', 0)", "counts from 1"},
                 {"left('a', 1.5)", "not a whole number"},
                 {"pad_left('a', 3, 'xy')", "one character"}});
}

TEST(TextFunctions, AsciiNeverMakesMilligramsOfMicrograms) {
  expect_values({{"ascii('Müller Łódź')", "Muller Lodz"},
                 {"ascii('5 \u00B5g, 5 \u03BCg/\u03BCL')", "5 ug, 5 ug/uL"},
                 {"ascii('μέλι γάμος')", "meli gamos"}});
}

TEST(TextFunctions, SearchAndReplace) {
  expect_values(
      {{"[concat('a', 1, null), text(1.0), replace('a.a.', '.', '..')]", R"(["a1","1.0","a..a.."])"},
       {"[contains('abc', 'b'), starts_with('abc', 'b'), ends_with('abc', 'c')]", "[true,false,true]"},
       {R"([matches('a12', '\d+'), matches('a12', '^\d+$'), matches('é', concat('^.', '$'))])", "[true,false,true]"},
       {R"([extract('a12', '\d+'), extract('a12', '(.)(.)'), extract('a12', '(.)(.)', 2), extract('a', 'b')])",
        R"(["12","a","1",""])"},
       {R"(replace_regex('a1 b2', '(\w)(\d)', '\2\1'))", "1a 2b"}});
  expect_faults({{"extract('a', 'a', 1)", "no such group"}, {R"(replace_regex('a', 'a', '\1'))", "bad replacement"}});
}

TEST(ListFunctions, TakeListsApartAndPutThemTogether) {
  expect_values(
      {{"join(['a', '', 1], '-')", "a--1"},
       {"[split('a, b, ', ', '), split('', ',')]", R"([["a","b",""],[]])"},
       {"[count([1, '']), count(OBX[*]), first([1, 2]), last([1, 2]), first([])]", R"([2,0,1,2,""])"},
       {"[item([1, 2, 3], 2), item([1, 2, 3], -3), item([1], 2)]", R"([2,1,""])"},
       {"[compact(['', null, 0]), unique([2, 1, 2]), reversed([1, 2])]", "[[0],[2,1],[2,1]]"},
       {"[sorted([10, 9]), sorted(['9', '', '10']), append([1], 2, [], [3])]", R"([[9,10],["10","9"],[1,2,3]])"},
       {"[sum(['0.1', '', 0.20]), sum([]), min(['10', '9'], 11), max(['10', '9']), max([])]", R"([0.30,0,9,10,""])"},
       {"max(time('2027'), time('20261231'))", "2027"}});
  expect_faults({{"item([1], 0)", "counts from 1"},
                 {"split('a', '')", "needs a separator"},
                 {"sum(['<5'])", "not a number"},
                 {"sorted([1, 'a'])", "text stands where a number"}});
}

TEST(Numbers, AreExactAndKeepTheirPlaces) {
  expect_values(
      {{"[0.1 + 0.2, number('78.90') * 2, 1.00 - 1, 1.5 * 1.5]", "[0.3,157.80,0.00,2.25]"},
       {"[1 / 8, 10.00 / 4, 6 / 0.5, -2 / 3]", "[0.125,2.50,12,-0.66666666666666666667]"},
       {"[7.5 % 2, -7 % 2]", "[1.5,-1]"},
       {"12345678901234567890123 + 1", "12345678901234567890124"},
       {"each(number([' +007.50 ', '.5', '5.', '-0', '1.5E3', '25e-3', '']))", R"([7.50,0.5,5,0,1500,0.025,""])"},
       {"any(is_number(['<5', '1,5', '1.2.3', '-', '.', '', '1e', '+-1', '9e1000', '1e-1000']))", "false"},
       {"[round(2.5), round(-2.5), round(1.005, 2), round(1, 2), round(1250, -2), round(-0.04, 1)]",
        "[3,-3,1.01,1.00,1300,0.0]"},
       {"[floor(-1.5), floor(1.9), ceil(1.1), ceil(-1.9), ceil(2), abs(-1.50)]", "[-2,1,2,-1,2,1.50]"}});
  expect_faults({{"1 / 0.0", "division by zero"},
                 {"1 % 0", "division by zero"},
                 {"number('<5')", "not a number: \"<5\""},
                 {"number('1e999') * 100", "more than 1000 digits"},
                 {"round(1, 101)", "at most 100 places"}});
}

TEST(Times, KeepTheirPrecisionAndOffset) {
  for (const std::string time : {"2027", "202701", "20270102", "2027010203", "202701020304", "20270102030405",
                                 "20270102030405.1", "20270102030405.1200-0330", "202701020304+0000", "18800229"}) {
    expect_values({{"time('" + time + "')", time}});
  }
  expect_values(
      {{"time('2027-01-02T03:04:05.5+05:30')", "20270102030405.5+0530"},
       {"[time('2027-01'), time('2027-01-02 03:04Z')]", R"(["202701","202701020304+0000"])"},
       {"[time('20270102^D'), is_time('20270102^D')]", R"(["20270102",true])"},
       {"any(is_time(['20270229', '2027011', '202701022500', '00000000', '2027+9900', 'soon', '']))", "false"},
       {"each(iso_time(['2027', '20270102', '202701020304-0330', '20270102030405.25Z']))",
        R"(["2027","2027-01-02","2027-01-02T03:04:00-03:30","2027-01-02T03:04:05.25+00:00"])"}});
}

TEST(Times, TheSignOfAnOffsetCoversItsMinutes) {
  expect_values({{"in_zone('202701021200-0330', 'UTC')", "202701021530+0000"},
                 {"in_zone(time('2027-01-02 12:00 -0030', '%F %R %z'), 'UTC')", "202701021230+0000"},
                 {"in_zone('2027010212+0000', 'Asia/Kolkata')", "202701021730+0530"}});
}

TEST(Times, WithoutAnOffsetTakeTheHeadersAndThenTheChannels) {
  expect_values({{"iso_time('202707011200')", "2027-07-01T12:00:00+09:00"},
                 {"iso_time('202707011200+0100')", "2027-07-01T12:00:00+01:00"}},
                "MSH|^~\\&|||||202701021200+0900");
  expect_values({{"iso_time('202707011200')", "2027-07-01T12:00:00-04:00"}}, "MSH|^~\\&|||||202701021200");
}

TEST(Times, FollowAStatedRuleWhereTheClocksChange) {
  expect_values({{"in_zone('202711070130', 'UTC')", "202711070530+0000"},
                 {"in_zone('202703140230', 'UTC')", "202703140730+0000"},
                 {"add_time('202703131200', 1, 'day')", "202703141200"},
                 {"add_time('202703131200', 24, 'hours')", "202703141300"},
                 {"time_between('202703131200', '202703141200', 'hours')", "23"}});
}

TEST(Times, ABareDateIsNeverShifted) {
  expect_values({{"in_zone('19800101', 'Pacific/Honolulu')", "19800101"},
                 {"time('20270102') == time('202701022359-1000')", "true"},
                 {"truncate_time('202701022359-1000', 'day')", "20270102"}});
}

TEST(Times, MoveAndAreMeasuredByTheCalendar) {
  expect_values(
      {{"[add_time('20270131', 1, 'month'), add_time('20240229', -1, 'years')]", R"(["20270228","20230228"])"},
       {"time_between('19800103', '202701021200', 'years')", "46"},
       {"time_between('19800102', '202701021200', 'years')", "47"},
       {"[time_between('20270301', '20270115', 'months'), time_between('2027', '', 'days')]", R"([-1,""])"},
       {"truncate_time('20270102030405.6+0100', 'minute')", "202701020304+0100"},
       {"time('202701020000+0100') < time('202701012330Z')", "true"},
       {"[now(), now('%Y%m%d')]", R"(["20270102070000-0500","20270102"])"}});
}

TEST(Times, AreReadAndWrittenByPatterns) {
  expect_values({{"time('1/2/2027', '%m/%d/%Y')", "20270102"},
                 {"time('Mar 2027', '%b %Y')", "202703"},
                 {"time('02.01.2027 03:04 PM', '%d.%m.%Y %I:%M %p')", "202701021504"},
                 {"format_time('20270102030405', '%d.%m.%Y %H:%M%z')", "02.01.2027 03:04-0500"}});
  expect_faults({{"time('01/02/2027')", "give time() a pattern"},
                 {"time('02/30/2027', '%m/%d/%Y')", "does not fit"},
                 {"time('1/2/27', '%m/%d/%Y')", "does not fit"},
                 {"time('1/2/2027 x', '%m/%d/%Y')", "does not fit"},
                 {"time('2027-01-02 03:04 PST', '%F %R %Z')", "use %z"},
                 {"in_zone(now(), 'Mars/Olympus')", "unknown time zone"},
                 {"add_time(now(), 1, 'fortnight')", "the unit of time"},
                 {"time('2027', '%999999999999Y')", "9 at most"},
                 {"add_time(now(), 999999999999, 'days')", "outside the years"}});
}

TEST(EncodingFunctions, GiveThePublishedValues) {
  expect_values({{"each(base64(['f', 'fo', 'foo', 'é']))", R"(["Zg==","Zm8=","Zm9v","w6k="])"},
                 {R"(each(from_base64(['Zg==', 'Zm8', "Zm9v\r\nZg=="])))", R"(["f","fo","foof"])"},
                 {"[hex(from_base64('AP8=')), decode(from_hex('E9'), '8859/1')]", R"(["00ff","é"])"},
                 {"md5('abc')", "900150983cd24fb0d6963f7d28e17f72"},
                 {"sha1('abc')", "a9993e364706816aba3e25717850c26c9cd0d89d"},
                 {"sha256('abc')", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
                 {"left(sha512('abc'), 16)", "ddaf35a193617aba"},
                 {"left(hmac_sha256('what do ya want for nothing?', 'Jefe'), 16)", "5bdcc146bf60754e"}});
  expect_faults({{"from_base64('Zg=a')", "not base64"},
                 {"from_base64('Zm9vZ')", "not base64"},
                 {"from_base64('Z!9v')", "not base64"},
                 {"from_hex('abc')", "not hexadecimal"},
                 {"decode(from_hex('ff'), 'UTF-8')", "the bytes are not UTF-8"}});
}

TEST(EncodingFunctions, IdsDifferAtEachCallAndRepeatOnARetry) {
  EXPECT_THAT(evaluate("uuid()"), MatchesRegex("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"));
  EXPECT_THAT(evaluate("control_id()"), MatchesRegex("[0-9A-Z]{20}"));
  EXPECT_EQ(evaluate("[uuid() == uuid(), control_id() == control_id()]"), "[false,false]");
  EXPECT_EQ(evaluate("[uuid(), control_id()]"), evaluate("[uuid(), control_id()]"));
}

}  // namespace
}  // namespace levity::test
