// Reading XML, building it, and converting it.
#include "tests/support/xml.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "engine/record_reader.hpp"
#include "parsers/hl7/format.hpp"
#include "parsers/json/format.hpp"
#include "parsers/xml/format.hpp"
#include "tests/support/examples.hpp"

namespace levity::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

constexpr const char* kDeclaration = R"(<?xml version="1.0" encoding="UTF-8"?>)";

std::unique_ptr<Document> parsed(std::string text, const CharsetRules& rules = {}) {
  return xml::format()->parse(share(std::move(text)), rules);
}

std::string json_of(std::string text) {
  std::string json;
  parsed(std::move(text))->append_json(json);
  return json;
}

std::string converted(const FormatPtr& from, std::string text, const FormatPtr& to) {
  return *convert(*from->parse(share(std::move(text)), {}), *to)->bytes();
}

std::string xml_of_json(std::string json) { return converted(json::component().plain, std::move(json), xml::format()); }
std::string xml_of_hl7(std::string hl7) { return converted(hl7::format(), std::move(hl7), xml::format()); }
std::string hl7_of(std::string xml) { return converted(xml::format(), std::move(xml), hl7::format()); }

std::string leaves_of(Document& document) {
  std::string listed;
  document.leaves([&](const std::string& path, const Value& value) { listed += path + '=' + value.json() + '\n'; });
  return listed;
}

std::string utf16_of(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char c : ascii) {
    bytes.append({c, '\0'});
  }
  return bytes;
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) {
    all += text;
  }
  return all;
}

TEST(Xml, ResolvesReferencesSectionsAndLineEnds) {
  EXPECT_EQ(json_of("<a b='x\r\n\ty&#10;&quot;'>&lt;&#xE9;&#128512;<![CDATA[&amp;<]]]>\r\n<!-- c -->\r&#13;</a>"),
            R"({"a":{"@b":"x  y\n\"","#text":"<é😀&amp;<]\n\n\r"}})");
}

TEST(Xml, RefusesWhatIsMalformedOrUnsafe) {
  std::string attributes;
  for (int i = 0; i <= 1000; ++i) {
    attributes += fmt::format(" a{}=''", i);
  }
  for (const Example& example : Examples{
           {"", "it is empty"},
           {"MSH|^~\\&|", "does not start with `<`"},
           {"\n<?xml version='1.0'?>\n<a><b></a>", "not XML at line 3, column"},
           {"<p:a/>", "not XML at line 1"},
           {"<a p:b=''/>", "not XML at line 1"},
           {"<a b='' b=''/>", "not XML at line 1"},
           {"<a>&nbsp;</a>", "nbsp"},
           {"<a>&#0;</a>", "not XML at line 1"},
           {"<a>\f</a>", "not XML at line 1"},
           {"<a/>\0<b/>"s, "column 5: it has a NUL"},
           {"<a>\xE9</a>", "not valid UTF-8"},
           {"<?xml version='1.0' encoding='klingon'?><a/>", "unknown character set"},
           {"<!-- c -->\n<!DOCTYPE a [<!ENTITY e SYSTEM 'e.txt'>]><a>&e;</a>", "line 2, column 1: a DOCTYPE"},
           {repeated("<a>", 257) + repeated("</a>", 257), "more than 256 deep"},
           {"<a" + attributes + "/>", "more than 1000 attributes"},
       }) {
    EXPECT_THAT(fault_of([&] { parsed(example.given); }), HasSubstr(example.expected)) << example.given;
  }
  EXPECT_THAT(json_of(repeated("<a>", 256) + repeated("</a>", 256)), HasSubstr(R"("a":"")"));
}

TEST(Xml, LeavesAnXIncludeAsAnElement) {
  EXPECT_EQ(json_of("<include xmlns='http://www.w3.org/2001/XInclude' href='e.txt'/>"),
            R"({"include":{"@xmlns":"http://www.w3.org/2001/XInclude","@href":"e.txt"}})");
}

TEST(Xml, TrustsTheMarkOverTheDeclarationAndWarns) {
  const std::string marked = "\xEF\xBB\xBF<?xml version='1.0' encoding='ISO-8859-1'?><a>é</a>";
  EXPECT_EQ(json_of(marked), R"({"a":"é"})");
  EXPECT_THAT(parsed(marked)->warnings(), ElementsAre(HasSubstr("first bytes say UTF-8")));
  EXPECT_EQ(*parsed(marked)->bytes(), marked);
  EXPECT_EQ(xml_after("- set: {'xpath(\"/a/@b\")': c}", marked),
            "\xEF\xBB\xBF<?xml version='1.0' encoding='UTF-8'?><a b=\"c\">é</a>");
  EXPECT_THAT(parsed("<?xml version='1.0' encoding='utf-16'?><a/>")->warnings(),
              ElementsAre(HasSubstr("are not that")));
}

TEST(Xml, KeepsItsCharacterSetOrElseDeclaresUtf8) {
  const std::string wide = utf16_of("<?xml version='1.0' encoding='UTF-16'?><a/>");
  EXPECT_EQ(*parsed(wide)->bytes(), wide);
  EXPECT_EQ(json_of(wide.substr(2)), R"({"a":""})");
  EXPECT_EQ(xml_after("- set: {'xpath(\"/a\")': é}", wide), "<?xml version='1.0' encoding='UTF-8'?><a>é</a>");

  const std::string latin = "<?xml version='1.0' encoding='ISO-8859-1'?><a b='\xE9'/>";
  EXPECT_THAT(xml_after("- set: {'xpath(\"/a\")': ü}", latin), EndsWith("'ISO-8859-1'?><a b='\xE9'>\xFC</a>"));
  EXPECT_THAT(xml_after("- set: {'xpath(\"/a\")': €}", latin), EndsWith("'UTF-8'?><a b='é'>€</a>"));
  EXPECT_EQ(*parsed("<?xml version='1.0' encoding='ISO-8859-1'?><a>é</a>", {Charset(), {}})->bytes(),
            "<?xml version='1.0' encoding='UTF-8'?><a>é</a>");
}

TEST(Xml, SplitsDocumentsInARowWhereverTheReadsEnd) {
  const std::vector<std::string> documents{"<?xml version='1.0'?><a><![CDATA[</a><?xml ?>]]></a><!-- <b/> -->\n",
                                           "<b c='/>'><cut>\n", "\xEF\xBB\xBF<?xml version='1.0'?><d/>", "<e/>\n"};
  RecordReader reader(*xml::format(), {});
  std::vector<std::string> found;
  const auto take = [&](const Record& record) { found.emplace_back(record.content); };
  for (const char c : boost::join(documents, "")) {
    reader.feed({&c, 1}, false, take);
  }
  reader.feed("", true, take);
  EXPECT_EQ(found, documents);
}

TEST(Xml, ListsItsLeaves) {
  EXPECT_EQ(leaves_of(*parsed("<a xmlns:p='u' p:x='1'>\n<b>2</b><p:b y=''/><c>3<d>4</d>5</c></a>")),
            R"(xpath("/a/@p:x")="1"
xpath("/a/b[1]")="2"
xpath("/a/c/text()[1]")="3"
xpath("/a/c/d")="4"
xpath("/a/c/text()[2]")="5"
)");
}

TEST(XmlBuild, EscapesEachValueForItsPlace) {
  const auto built = [](const std::string& text, const std::string& value) {
    return xml_after("- build:\n    xml: |-\n      " + text, R"({"v":)" + json_string(value) + "}", "json");
  };
  EXPECT_EQ(built(R"(<a b="${$.v}" c='${$.v}'>${$.v}</a>)", "<&\"'\r\n"),
            "<a b=\"&lt;&amp;&quot;'&#13;&#10;\" c='&lt;&amp;\"&apos;&#13;&#10;'>&lt;&amp;\"'&#13;\n</a>");
  EXPECT_EQ(json_of(built("<a><![CDATA[${$.v}>]]></a>", "]]><b/>\r]]")), R"({"a":"]]><b/>\r]]>"})");
  EXPECT_EQ(built("<a><!--${$.v}--></a>", "--><b/>-"), "<a><!-- - -><b/>- --></a>");
  EXPECT_THAT(built("<${$.v}/>", "a"), HasSubstr("cannot be part of a name"));
  EXPECT_THAT(built("<a>&${$.v};</a>", "lt"), HasSubstr("a `&` stands before"));
  EXPECT_THAT(built("<a>${$.v}</b>", ""), HasSubstr("test.yaml"));
  EXPECT_THAT(built("<a>${$.v}</a>", "page\f"), HasSubstr("XML cannot hold"));
}

TEST(XmlBuild, TakesListsAndMaps) {
  EXPECT_EQ(xml_after("- build: {xml: {p: {'@id': '${PID-1}', n: [{$for: NTE, $value: '${NTE-1}'}]}}}",
                      message_of("PID|7 NTE|a<b NTE|c"), "hl7"),
            kDeclaration + R"(<p id="7"><n>a&lt;b</n><n>c</n></p>)"s);
}

TEST(XmlAsJson, GoesThereAndBack) {
  for (const Example& example : Examples{
           {"<a>007</a>", R"({"a":"007"})"},
           {R"(<p:a xmlns:p="u" p:b="1">x</p:a>)", R"({"p:a":{"@xmlns:p":"u","@p:b":"1","#text":"x"}})"},
           {"<a><b>1</b><b/><c>3</c></a>", R"({"a":{"b":["1",""],"c":"3"}})"},
           {"<a><b>1</b><c/> <b>3</b></a>", R"({"a":{"b":["1","3"],"c":"","#order":["b","c"," ","b"]}})"},
           {"<a>No <b>new</b> growth</a>", R"({"a":{"#content":["No ",{"b":"new"}," growth"]}})"},
           {R"(<a xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"/>)", R"({"a":null})"},
       }) {
    EXPECT_EQ(json_of(example.given), example.expected);
    EXPECT_EQ(xml_of_json(example.expected), kDeclaration + example.given);
  }
}

TEST(XmlAsJson, GivesAnyJsonNamesAndARoot) {
  EXPECT_THAT(xml_of_json(R"({"Date of birth":78.90,"1é:b":[[true]]})"),
              EndsWith("<message><Date_x0020_of_x0020_birth>78.90</Date_x0020_of_x0020_birth>"
                       "<_x0031_é_x003A_b><item>true</item></_x0031_é_x003A_b></message>"));
  EXPECT_THAT(xml_after("- convert: {to: {xml: {root: row, indent: 1}}}", "mrn\n007\n", "csv"),
              EndsWith("?>\n<row>\n <mrn>007</mrn>\n</row>"));
  EXPECT_THAT(fault_of([] { xml_of_json(R"({"a":"\u0000"})"); }), HasSubstr("XML cannot hold"));
}

TEST(V2Xml, NamesPartsAfterTheirTypes) {
  const std::string xml = xml_of_hl7(message_of(R"(PID|||1~~2||Ash^Ann|||F^x|"" OBX||CE|||a\T\b^c ZPI|a^b&c)"));
  EXPECT_THAT(xml, HasSubstr(R"(<ORU_R01 xmlns="urn:hl7-org:v2xml"><MSH><MSH.1>|</MSH.1><MSH.2>^~\&amp;</MSH.2>)"));
  EXPECT_THAT(xml, HasSubstr("<PID.3><CX.1>1</CX.1></PID.3><PID.3/><PID.3><CX.1>2</CX.1></PID.3>"
                             "<PID.5><XPN.1><FN.1>Ash</FN.1></XPN.1><XPN.2>Ann</XPN.2></PID.5>"
                             "<PID.8><PID.8.1>F</PID.8.1><PID.8.2>x</PID.8.2></PID.8>"));
  EXPECT_THAT(xml, HasSubstr("<OBX.5><CE.1>a&amp;b</CE.1><CE.2>c</CE.2></OBX.5>"));
  EXPECT_THAT(xml, HasSubstr("<ZPI.1.2><ZPI.1.2.1>b</ZPI.1.2.1><ZPI.1.2.2>c</ZPI.1.2.2></ZPI.1.2>"));
}

TEST(V2Xml, EscapesWhatXmlCannotHold) {
  EXPECT_THAT(xml_of_hl7(message_of("NTE|||a<b\f\0\\.br\\\\H\\"s)),
              HasSubstr(R"(a&lt;b<escape V="X0C"/><escape V="X00"/><escape V=".br"/><escape V="H"/></NTE.3>)"));
}

TEST(V2Xml, ReadsGroupsAndMirthsNaming) {
  const std::string header = "<MSH><MSH.1>|</MSH.1><MSH.2>^~\\&amp;</MSH.2></MSH>";
  EXPECT_EQ(hl7_of("<ORU_R01>\n" + header + R"(<ORU_R01.PATIENT>
                      <PID><PID.11> <XAD.12><DR.1><TS.1>2027</TS.1></DR.1></XAD.12> </PID.11></PID>
                      <NTE><NTE.3>a|\<escape V=".br"/>b</NTE.3></NTE></ORU_R01.PATIENT></ORU_R01>)"),
            "MSH|^~\\&\rPID|||||||||||^^^^^^^^^^^2027\rNTE|||a\\F\\\\E\\\\.br\\b\r");
  EXPECT_EQ(
      hl7_of("<HL7Message>" + header + R"(<PID><PID.1/><PID.2><PID.2.2>a\T\b</PID.2.2></PID.2></PID></HL7Message>)"),
      "MSH|^~\\&\rPID||^a\\T\\b\r");
  for (const char* rest : {"<note>lost</note>", "<PID><OBX.1/></PID>", "<PID><PID.1>a<CX.1/></PID.1></PID>",
                           "<PID><PID.1><CX.1/><CX.1/></PID.1></PID>", "<NTE><NTE.1><escape V='|'/></NTE.1></NTE>"}) {
    EXPECT_THAT(fault_of([&] { hl7_of("<ACK>" + header + rest + "</ACK>"); }), HasSubstr("not HL7 in XML")) << rest;
  }
}

TEST(V2Xml, KeepsTheLeavesOfAnyMessage) {
  const std::vector<std::string> pieces{
      "|",     "|",       "^",  "~", "&",   "\\",     "\"\"",         "a",     " ", "<", "\f", "é", "\\E\\", "\\.br\\",
      "\\H\\", "\\X0D\\", "\t", "E", "]]>", "\rPID|", "\rOBX||CE|||", "\r1AB|"};
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    std::string message = message_of("") + "PID|";
    for (int i = 0; i < 25; ++i) {
      message += pieces[random() % pieces.size()];
    }
    EXPECT_EQ(leaves_of(*hl7::format()->parse(share(hl7_of(xml_of_hl7(message))), {})),
              leaves_of(*hl7::format()->parse(share(message), {})));
  }
}

}  // namespace
}  // namespace levity::test
