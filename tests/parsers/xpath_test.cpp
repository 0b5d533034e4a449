// xpath() in expressions and with each step.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "engine/expression/parser.hpp"
#include "parsers/xml/format.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/xml.hpp"

namespace levity::test {
namespace {

using testing::HasSubstr;

constexpr const char* kSummary = R"(<ClinicalDocument xmlns="urn:hl7-org:v3" xmlns:sdtc="urn:hl7-org:sdtc">
<id root="1" extension="007"/><id root="2" extension="it's"/><sdtc:id root="3" sdtc:valueSet="v"/>
<text xml:lang="en">No <b>new</b> growth<!--seen--></text><div>6</div></ClinicalDocument>)";

/// A message that paths read and change one after another.
class Subject {
 public:
  explicit Subject(std::string xml) : message_{xml::format()->parse(share(std::move(xml)), {})} {
    message_.variables = {{"mrn", std::string("it's")}, {"sly", std::string("' or '1'='1")}, {"n", Decimal(2)}};
  }

  Context context() { return {message_, run_}; }
  PathPtr path(const std::string& text) const { return compile_path(text, names_); }
  std::string read(const std::string& text) { return path(text)->read(context()).json(); }
  std::string bytes() const { return *message_.document->bytes(); }

 private:
  Names names_{{xml::format()}, {}, {}};
  Received origin_;
  Zone zone_;
  Run run_{origin_, zone_};
  Message message_;
};

void expect_edits(std::string_view message, Examples examples) {
  for (const Example& example : examples) {
    EXPECT_EQ(xml_after(example.given, message), example.expected) << example.given;
  }
}

std::string set(std::string_view path, std::string_view value) {
  return fmt::format("- set:\n    {}: {}\n", path, value);
}

TEST(Xpath, Reads) {
  for (const Example& example : Examples{
           {R"x(xpath("/ClinicalDocument/id/@extension"))x", R"("007")"},
           {R"x(xpath("//id/@root")[*])x", R"(["1","2","3"])"},
           {R"x(xpath("//id/@root")[2])x", R"("2")"},
           {R"x(xpath("ClinicalDocument/id/@root")[-1])x", R"("3")"},
           {R"x(xpath("//absent")[*])x", "[]"},
           {R"x(xpath("//text"))x", R"("No new growth")"},
           {R"x(xpath("//text[lang('en')]/text() | //comment()")[*])x", R"(["No "," growth","seen"])"},
           {R"x(xpath("count(//id) * 2 div //div"))x", "1"},
           {R"x(xpath("//id/@root = 2 and not(//absent)"))x", "true"},
           {R"x(xpath("concat(name(//sdtc:*), ' ', namespace-uri(/*))"))x", R"("sdtc:id urn:hl7-org:v3")"},
           {R"x(xpath("//h:id/@root", xmlns:h="urn:hl7-org:v3")[*])x", R"(["1","2"])"},
           {R"x(xpath("//@s:valueSet", xmlns:s="urn:hl7-org:sdtc"))x", R"("v")"},
           {R"x(xpath("//b/preceding::id[1]/attribute::root"))x", R"("3")"},
           {R"x(xpath("//id[@extension = $mrn]/@root"))x", R"("2")"},
           {R"x(xpath("//id[@extension = $sly]")[*])x", "[]"},
           {R"x(xpath("//id[$n]/@root")[*])x", R"(["2"])"},
       }) {
    EXPECT_EQ(Subject(kSummary).read(example.given), example.expected) << example.given;
  }
}

TEST(Xpath, MistakesShowWhenItIsCompiled) {
  for (const Example& example : Examples{
           {R"x(xpath("//a["))x", "ends too soon"},
           {R"x(xpath(""))x", "ends too soon"},
           {R"x(xpath("//a[1"))x", "not XPath 1.0"},
           {R"x(xpath("//a[@b = ]"))x", "needs something after it"},
           {R"x(xpath("//a b"))x", "`b` cannot stand here"},
           {R"x(xpath("//a[contain(., 'x')]"))x", "did you mean `contains`?"},
           {R"x(xpath("document('a.xml')"))x", "no function `document`"},
           {R"x(xpath("count(1)"))x", "cannot be evaluated"},
           {R"x(xpath("count(//a)")[*])x", "takes no index"},
           {R"x(xpath("//a")[0])x", "counted from 1"},
           {R"x(xpath(var.path))x", "write $NAME"},
           {R"x(xpath("//a[. = '${var.b}']"))x", "write $NAME"},
       }) {
    EXPECT_THAT(fault_of([&] { Subject("<a/>").path(example.given); }), HasSubstr(example.expected)) << example.given;
  }
}

TEST(Xpath, SetChangesOnlyItsOwnBytes) {
  const auto with = [](std::string_view attribute, std::string_view element) {
    return fmt::format(
        "<?xml version='1.0' ?>\r\n<!--c-->\r\n<a  xmlns='u' b = '{}'>{}<d>eG1sbnM&#61; xmlns<![CDATA[]]></d ></a>\r\n",
        attribute, element);
  };
  expect_edits(with("&#49;", "<c />"), {
                                           {set(R"(xpath("/a/@b"))", "it's"), with("it&apos;s", "<c />")},
                                           {set(R"(xpath("/a/@b"))", "1"), with("&#49;", "<c />")},
                                           {set(R"(xpath("//c"))", "x < y"), with("&#49;", "<c>x &lt; y</c>")},
                                       });
}

TEST(Xpath, SetCreatesPlainSteps) {
  expect_edits(
      "<a><b k='1'/><c/></a>",
      {
          {set(R"(xpath("//c/d/@e"))", "x"), R"(<a><b k='1'/><c><d e="x"/></c></a>)"},
          {set(R"(xpath("/a/b[@k='2']"))", "x"), R"(<a><b k='1'/><b k="2">x</b><c/></a>)"},
          {set(R"(xpath("/a/b[2]"))", "x"), "<a><b k='1'/><b>x</b><c/></a>"},
          {set(R"(xpath("/a/*/@k")[*])", "x"), R"(<a><b k='x'/><c k="x"/></a>)"},
          {set(R"(xpath("/a/c/p:d/@p:e", xmlns:p="u"))", "x"), R"(<a><b k='1'/><c><p:d xmlns:p="u" p:e="x"/></c></a>)"},
      });
  expect_edits("<p:a xmlns:p='u'>\n  <p:b/>\n</p:a>",
               {{set(R"(xpath("/a/c"))", "x"), "<p:a xmlns:p='u'>\n  <p:b/>\n  <p:c>x</p:c>\n</p:a>"}});
}

TEST(Xpath, EditsThatCannotBeDoneFail) {
  for (const Example& example : Examples{
           {set(R"(xpath("//absent"))", "x"), "cannot be created"},
           {set(R"(xpath("/other/b"))", "x"), "inside an element"},
           {set(R"(xpath("/a/b[3]"))", "x"), "only the next `b`"},
           {set(R"(xpath("/a/p:b"))", "x"), "does not declare the prefix `p`"},
           {set(R"(xpath("/a/@xmlns"))", "x"), "namespace declaration"},
           {set(R"(xpath("/a"))", R"("\f")"), "XML cannot hold"},
           {set(R"x(xpath("count(/a)"))x", "x"), "not a place"},
           {R"(- filter: xpath("//b[. = $unset]"))", "no step has set var.unset"},
           {R"(- delete: xpath("/a"))", "root element"},
           {R"(- insert: {value: <c>, into: 'xpath("/a")'})", "not well-formed"},
           {R"(- insert: {value: <c/>, after: 'xpath("/a")'})", "inside an element"},
           {R"(- insert: {move: 'xpath("//b")', into: 'xpath("//b")'})", "into itself"},
       }) {
    EXPECT_THAT(xml_after(example.given, "<a><b/></a>"), HasSubstr(example.expected)) << example.given;
  }
  EXPECT_THAT(xml_after(R"(- filter: xpath("/a"))", "{}", "json"), HasSubstr("the message is json"));
}

TEST(Xpath, WorksWithEachStep) {
  expect_edits("<a id='7'><b>x</b><c/><b>y</b></a>",
               {
                   {R"(- delete: xpath("//b"))", "<a id='7'><c/></a>"},
                   {R"(- delete: ['xpath("//b")[-1]', 'xpath("//@id")'])", "<a><b>x</b><c/></a>"},
                   {R"(- map: {field: 'xpath("//b")[*]', values: {x: 1, y: 2}})", "<a id='7'><b>1</b><c/><b>2</b></a>"},
                   {R"(- renumber: xpath("//b/@n"))", R"(<a id='7'><b n="1">x</b><c/><b n="2">y</b></a>)"},
                   {R"(- each: {of: 'xpath("//b")', steps: [set: {'xpath(".")': '${xpath("../@id")}${xpath(".")}'}]})",
                    "<a id='7'><b>7x</b><c/><b>7y</b></a>"},
                   {R"(- each: {of: 'xpath("//b")', steps: [delete: 'xpath(".")', set: {'xpath("d")': z}]})",
                    "<a id='7'><c/></a>"},
                   {R"(- insert: {value: '<d>${"<"}</d>', before: 'xpath("//c")'})",
                    "<a id='7'><b>x</b><d>&lt;</d><c/><b>y</b></a>"},
                   {R"(- insert: {move: 'xpath("//b")', after: 'xpath("//c")'})", "<a id='7'><c/><b>x</b><b>y</b></a>"},
                   {R"(- insert: {copy: 'xpath("//c")', into: 'xpath("/a/d")'})",
                    "<a id='7'><b>x</b><c/><b>y</b><d><c/></d></a>"},
                   {R"(- split: xpath("//b"))", "<a id='7'><b>x</b><c/></a> + <a id='7'><c/><b>y</b></a>"},
                   {R"(- build: {xml: '<r>${for xpath("//b")}${xpath(".")};${end}</r>'})", "<r>x;y;</r>"},
               });
}

TEST(Xpath, KeepsLayoutTextAndNamespacesWhenElementsGo) {
  expect_edits("<a>\n <b/>\n <c/>\n</a>", {{R"(- delete: xpath("//b"))", "<a>\n <c/>\n</a>"}});
  expect_edits("<a>]]<b/>></a>", {{R"(- delete: xpath("//b"))", "<a>]&#93;></a>"}});
  expect_edits("<a><b xmlns:p='u'><p:c/></b><d xmlns='v'/></a>",
               {{R"(- insert: {move: 'xpath("//c")', into: 'xpath("//d")'})",
                 R"(<a><b xmlns:p='u'></b><d xmlns='v'><p:c xmlns:p="u" xmlns=""/></d></a>)"}});
  expect_edits("<a>\n <h/>\n <g>1<i/></g>\n <g>2<i/></g>\n</a>",
               {{R"(- split: xpath("//i"))", "<a>\n <h/>\n <g>1<i/></g>\n</a> + <a>\n <h/>\n <g>2<i/></g>\n</a>"}});
}

/// Brackets keep a path from being plain, so Xalan evaluates it.
TEST(Xpath, AnEditedDocumentReadsAsItsBytesDoAndPlainPathsAsXalanDoes) {
  const std::vector<std::string> contents{"<b k='1'>t</b>", "u]", "<p:b><c k='2'/>v</p:b>", "<!--w-->", "<c/><c/>"};
  std::mt19937 random(3);
  Subject subject("<a xmlns:p='u'><b/></a>");
  const PathPtr first = subject.path(R"(xpath("/a/b"))");
  for (int round = 0; round < 400; ++round) {
    const PathPtr some = subject.path(fmt::format(R"(xpath("/a/*//*")[{}])", 1 + random() % 40));
    const std::array pieces{Piece{contents[random() % contents.size()], std::nullopt}};
    if (round % 8 == 0) {
      some->erase(subject.context(), {});
    } else if (round % 2 == 0 || some->read(subject.context()).is<Value::Missing>()) {
      first->insert(subject.context(), {round % 4 == 0 ? Insertion::Side::kInto : Insertion::Side::kAfter, pieces});
    } else {
      some->insert(subject.context(), {static_cast<Insertion::Side>(random() % 3), pieces});
    }
    if (round % 40 != 0) {
      continue;
    }
    Subject reread(subject.bytes());
    for (const char* path : {"//text() | //@* | //*", "/a/b/b[2]", "a/b[@k='1'][3]/@k", "/a/p:b/c/@k", "/a/b/c"}) {
      EXPECT_EQ(subject.read(fmt::format(R"(xpath("{}")[*])", path)),
                reread.read(fmt::format(R"x(xpath("({})")[*])x", path)));
    }
  }
}

}  // namespace
}  // namespace levity::test
