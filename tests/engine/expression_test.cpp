#include <gmock/gmock.h>

#include "engine/expression/template.hpp"
#include "parsers/hl7/format.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/project.hpp"

namespace levity::test {
namespace {

std::string results() { return message_of("PID|1|false OBX|1|5.0|H OBX|2|120| OBX|3||L"); }

TEST(Expression, HasLiterals) {
  expect_values({{R"("a\n\t\"\\\d")", "a\n\t\"\\\\d"},
                 {R"('a\n"')", R"(a\n")"},
                 {"[1.50, -2, true, null, 'x', []]", R"([1.50,-2,true,null,"x",[]])"},
                 {"[meta.id, meta.peer, meta.received, meta.other, var.unset]",
                  R"(["1","127.0.0.1:5000","20270102070000-0500","",""])"}});
}

TEST(Expression, HeadersQueriesAndParametersNeedAName) {
  expect_values({{R"([meta.header["X-Request-Id"], meta.query.peer, meta.param[ 'id' ]])", R"(["","",""])"}});
  expect_faults({{"meta.header", "expected a name"},
                 {"meta.query[1]", "expected a name"},
                 {"meta.header.x-request-id", "needs brackets and quotes"}});
}

TEST(Expression, OperatorsBindAsInArithmeticAndLogic) {
  expect_values({{"1 + 2 * 3 - 8 / 4 % 3", "5"},
                 {"10 - 2 - 3", "5"},
                 {"-(1 + 2) * -2", "6"},
                 {"true or true and false", "true"},
                 {"not 1 == 2 and not not true", "true"},
                 {"[1 < 2, 2 <= 2, 10 > 9, 1 >= 2]", "[true,true,true,false]"},
                 {"[false and fail('x'), true or fail('x')]", "[false,true]"}});
}

TEST(Expression, EqualityComparesTextUnlessBothAreNumbersOrTimes) {
  expect_values(
      {{"[OBX-2 == '5', OBX-2 == 5, OBX-2 == 5.0, number(OBX-2) == 5]", "[false,false,true,true]"},
       {"time('202701021200Z') == time('202701020700-0500')", "true"},
       {"[OBX-3 in ['L', 'H'], OBX-3 not in ['H'], 'L' in OBX[*]-3, 'L' in var.none]", "[true,false,true,false]"},
       {"[not PID-1, not PID-2, not PID-3, not null]", "[false,true,true,true]"}},
      results());
}

TEST(Expression, InsideAnyAllAndEachEverythingAppliesToEachItem) {
  expect_values({{"[any(OBX[*]-3 == 'L'), all(OBX[*]-3 == 'L'), any(not OBX[*]-3)]", "[true,false,true]"},
                 {"any(number(compact(OBX[*]-2)) * 2 > 200)", "true"},
                 {"[any(NK1[*]-1), all(NK1[*]-1)]", "[false,true]"},
                 {"each(lower(OBX[*]-3))", R"(["h","","l"])"},
                 {"[any(empty(OBX[*]-2)), all(exists(OBX[*]-2)), empty(OBX[*]-2)]", "[true,false,false]"},
                 {"each(default(OBX[*]-3, 'N'))", R"(["H","N","L"])"},
                 {"each(if(OBX[*]-3 == 'H', 1, 0))", "[1,0,0]"}},
                results());
  expect_faults({{"each(required(OBX[*]-2))", "a required value is empty"}}, results());
}

TEST(Expression, AValueOfTheWrongKindFailsTheMessage) {
  expect_faults({{"number(OBX[3]-2) > 1", "an empty value stands where a number"},
                 {"upper(OBX-2) > 1", "use number() or time()"},
                 {"time(MSH-7) + 1", "add_time()"},
                 {"split('a', ',') == 'a'", "a list stands where one value is needed"},
                 {"'a' in upper('abc')", "use contains()"},
                 {"upper(from_hex('ff'))", "not UTF-8"}},
                results());
}

TEST(ExpressionSyntax, AMistakeComesWithItsFix) {
  expect_faults({{"PID-8 = 'M'", "compare with `==`"},
                 {"OBX[OBX-1 = '1']", "compare with `==`"},
                 {"PID-1 && PID-2", "write `and` or `or`"},
                 {"!PID-1", "write `not`"},
                 {"number(PID-1)-1", "minus needs a space"},
                 {"MSH-9.1 == ADT", "for text, write \"ADT\""},
                 {"MSH-9.1 in [ADT, ORU]", "for text, write \"ADT\""},
                 {"PID-8 == male", "for text, write \"male\""},
                 {"pid-5", "capitals: PID"},
                 {"PID.5", "paths look like PID-5.1"},
                 {"PID-5.0", "HL7 counts from 1"},
                 {"PID-3 == 007", "for text, write \"007\""},
                 {"${PID-5}", "leave out `${`"},
                 {"OBX-5 > 5", "wrap it in number() or time()"},
                 {"PID-1 + 'x'", "use concat()"},
                 {"OBX[*]-5 == 'x'", "use join(), any() or `in`"},
                 {"upper(OBX[*]-5)", "use join(), any() or `in`"},
                 {"'a' in PID-5", "use contains()"},
                 {"count(OBX)", "count() needs a list, and OBX is one value"},
                 {"join(OBX-5, ',')", "as in OBX[*]-5"},
                 {"OBX[var.position]-5", "use item("},
                 {"uper('a')", "did you mean `upper`?"},
                 {"vars.x", "did you mean `var`?"},
                 {"param.x", "declare it under `parameters:`"},
                 {"left('a')", "it is left(text, count)"},
                 {"matches(PID-1, '(')", "not a regular expression"},
                 {"'open", "never closed"},
                 {"(1", "expected `)`"},
                 {"1 2", "unexpected text"},
                 {"", "expected a value"},
                 {std::string(101, '('), "nested more than 100 deep"}});
}

TEST(ExpressionSyntax, AMistakeInATemplateHasItsOffset) {
  const auto offset_of = [](std::string_view text) {
    try {
      const Template compiled(text, {{hl7::format()}, {}, {}});
      return std::string::npos;
    } catch (const SyntaxFault& fault) {
      return fault.offset();
    }
  };
  EXPECT_EQ(offset_of("ab ${upper(nope)}"), 11);
  EXPECT_EQ(offset_of("${PID-5"), 7);
  EXPECT_EQ(offset_of("$ $${x ${'}'} }"), std::string::npos);
}

}  // namespace
}  // namespace levity::test
