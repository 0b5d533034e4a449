// The steps xsd and xslt.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <thread>

#include "parsers/xml/format.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/xml.hpp"

namespace levity::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

std::string schema(std::string_view content) {
  return fmt::format("<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>{}</xs:schema>", content);
}

std::string stylesheet(std::string_view content) {
  return fmt::format(
      "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'>{}</xsl:stylesheet>", content);
}

std::string for_root(std::string_view body) {
  return fmt::format("<xsl:template match='/' name='top'>{}</xsl:template>", body);
}

void write_order_schema(const Project& project) {
  project.write("schemas/order.xsd", schema(R"(<xs:include schemaLocation="../common types/mrn.xsd"/>
      <xs:element name="order"><xs:complexType><xs:sequence>
        <xs:element name="mrn" type="Mrn" maxOccurs="unbounded"/></xs:sequence></xs:complexType></xs:element>)"));
  project.write("common types/mrn.xsd", schema(R"(<xs:simpleType name="Mrn"><xs:restriction base="xs:string">
      <xs:pattern value="\d+"/></xs:restriction></xs:simpleType>)"));
}

std::string transformed(std::string_view content, std::string_view message = "<a/>", std::string_view options = "") {
  const Project project;
  project.write("a.xsl", stylesheet(content));
  return output_of(project, fmt::format("- xslt: {{file: a.xsl, {}}}", options), message);
}

TEST(Xsd, PassesWhatFitsAndPlacesEachError) {
  const Project project;
  write_order_schema(project);
  const auto checked = [&](std::string_view message) {
    return output_of(project, "- xsd: schemas/order.xsd", message);
  };
  EXPECT_EQ(checked("<order><mrn>007</mrn></order>"), "<order><mrn>007</mrn></order>");
  EXPECT_THAT(checked("<order>\n<mrn>x</mrn>\n<mrn>y</mrn></order>"),
              AllOf(HasSubstr("does not fit schemas/order.xsd at line 2, column 13: value 'x'"),
                    HasSubstr("; line 3, column 13: value 'y'")));
  EXPECT_THAT(checked("<other/>"), HasSubstr("no declaration found"));
}

TEST(Xsd, DoesNotFollowAMessagesOwnSchema) {
  const Project project;
  write_order_schema(project);
  const std::string own = project.write("own.xsd", schema("<xs:element name='other'/>"));
  EXPECT_THAT(output_of(project, "- xsd: schemas/order.xsd",
                        "<other xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' xsi:noNamespaceSchemaLocation='" +
                            own + "'/>"),
              HasSubstr("no declaration found"));
}

TEST(XmlFiles, MistakesShowWhenTheConfigurationLoads) {
  const Project project;
  const auto checked = [&](std::string_view step, const std::string& content) {
    project.write("a.xml", content);
    project.channel(fmt::format("format: xml\nsteps:\n- {}: a.xml", step));
    return project.check();
  };
  EXPECT_THAT(checked("xsd", schema("\n<xs:element name='a' type='Absent'/>")),
              HasSubstr("line 2, column 37 of a.xml"));
  EXPECT_THAT(checked("xsd", "<a/>"), HasSubstr("schema"));
  EXPECT_THAT(checked("xslt", stylesheet(for_root("<xsl:value-of select='a['/>"))),
              HasSubstr("not a valid stylesheet"));
  EXPECT_THAT(checked("xslt", "<!DOCTYPE a><a/>"), HasSubstr("a DOCTYPE is not allowed"));

  const Folder elsewhere;
  const std::filesystem::path outside = elsewhere.write("b.xml", schema(""));
  std::filesystem::create_symlink(outside, project.path() / "link.xml");
  for (const Example& example : Examples{{"absent.xml", "cannot read absent.xml"},
                                         {"link.xml", "outside the configuration"},
                                         {outside.lexically_relative(project.path()), "outside the configuration"},
                                         {outside, "outside the configuration"},
                                         {"file://" + outside.string(), "outside the configuration"}}) {
    EXPECT_THAT(checked("xsd", schema(fmt::format("<xs:include schemaLocation='{}'/>", example.given))),
                HasSubstr(example.expected));
    EXPECT_THAT(checked("xslt", stylesheet(fmt::format("<xsl:include href='{}'/>", example.given))),
                HasSubstr(example.expected));
  }
}

TEST(Xslt, TakesIncludesAndParametersAsText) {
  const Project project;
  project.write("xslt/a.xsl", stylesheet("<xsl:import href='parts/b.xsl'/><xsl:output encoding='UTF-16'/>"));
  project.write("xslt/parts/b.xsl", stylesheet("<xsl:param name='p'/>" + for_root("<r p='{$p}'>é</r>")));
  EXPECT_EQ(output_of(project, R"(- xslt: {file: xslt/a.xsl, parameters: {p: '${xpath("/a")}'}})", "<a>'\" | /*</a>"),
            R"(<?xml version="1.0" encoding="UTF-8"?><r p="'&quot; | /*">é</r>)");
}

TEST(Xslt, GivesOtherFormats) {
  const auto text = [](std::string_view body) { return "<xsl:output method='text'/>" + for_root(body); };
  EXPECT_EQ(transformed(text("MSH|^~\\&amp;|A\nPID|<xsl:value-of select='a'/>"), "<a>é</a>", "output: hl7"),
            "MSH|^~\\&|A\rPID|é\r");
  EXPECT_EQ(transformed(text("[<xsl:value-of select='count(a)'/>]"), "<a/>", "output: json"), "[1]");
  EXPECT_EQ(transformed(text("1 &lt; 2"), "<a/>", "output: text"), "1 < 2");
  EXPECT_THAT(transformed(text("plain")), HasSubstr("does not fit `output`"));
}

TEST(Xslt, PrintsNumbersOfAnySize) {
  const std::string body = "<r n='{string-length(a * 1)} {1 div 4} {-0} {1 div 0}'><xsl:value-of select='a * -1'/></r>";
  EXPECT_THAT(transformed(for_root(body), "<a>5" + std::string(200, '0') + "</a>"),
              testing::ContainsRegex(R"(<r n="20[01] 0.25 0 Infinity">-[0-9]{200,201}</r>)"));
}

TEST(Xslt, SeesHl7AsV2Xml) {
  const Project project;
  project.write("a.xsl", stylesheet(for_root("<r><xsl:value-of select='//h:XPN.2' xmlns:h='urn:hl7-org:v2xml'/></r>")));
  EXPECT_THAT(output_of(project, "- xslt: a.xsl", message_of("PID|||||Ash^Ann"), "hl7"), EndsWith("<r>Ann</r>"));
}

TEST(Xslt, CannotReachOutsideOrRunAway) {
  for (const Example& example : Examples{
           {R"x(<xsl:copy-of select="document('a.xsl')"/>)x", "cannot use document()"},
           {R"x(<xsl:copy-of select="document('a.xsl', /)"/>)x", "cannot use document()"},
           {R"x(<xsl:value-of select="x:evaluate('1')" xmlns:x="http://xml.apache.org/xalan"/>)x", "a.xsl failed"},
           {R"x(<r>[<xsl:value-of select="system-property('PATH')"/>]</r>)x", "<r>[]</r>"},
           {"<xsl:message terminate='yes'>no patient</xsl:message>", "no patient"},
           {"<r><xsl:call-template name='top'/></r>", "recurses too deeply"},
           {"<xsl:variable name='v'><xsl:apply-templates select='.'/></xsl:variable>", "recurses too deeply"},
       }) {
    EXPECT_THAT(transformed(for_root(example.given)), HasSubstr(example.expected)) << example.given;
  }
}

TEST(XmlSteps, LanesCanShareThem) {
  const Project project;
  write_order_schema(project);
  project.write("a.xsl", stylesheet(for_root("<r><xsl:value-of select='//mrn'/></r>")));
  project.channel("format: xml\nsteps:\n- xsd: schemas/order.xsd\n- xslt: a.xsl\n- set: {'xpath(\"//r/@n\")': x}");
  const Configuration configuration = project.load();
  const auto lane = [&](int first) {
    for (int mrn = first; mrn < first + 20; ++mrn) {
      const Received origin;
      const Zone zone;
      levity::Run run{origin, zone};
      Message message{xml::format()->parse(share(fmt::format("<order><mrn>{}</mrn></order>", mrn)), {})};
      configuration.channels.front().steps.apply({message, run}, [](Message&) {});
      EXPECT_THAT(*message.document->bytes(), EndsWith(fmt::format(R"(<r n="x">{}</r>)", mrn)));
    }
  };
  const std::jthread other(lane, 100);
  lane(200);
}

}  // namespace
}  // namespace levity::test
