#include <fmt/format.h>

#include <cmath>
#include <xalanc/DOMSupport/DOMSupportDefault.hpp>
#include <xalanc/PlatformSupport/PrefixResolver.hpp>
#include <xalanc/PlatformSupport/XSLException.hpp>
#include <xalanc/XPath/XObjectFactoryDefault.hpp>
#include <xalanc/XPath/XPath.hpp>
#include <xalanc/XPath/XPathConstructionContextDefault.hpp>
#include <xalanc/XPath/XPathEnvSupportDefault.hpp>
#include <xalanc/XPath/XPathExecutionContextDefault.hpp>
#include <xalanc/XPath/XPathProcessorImpl.hpp>

#include "engine/support/text.hpp"
#include "parsers/xml/markup.hpp"
#include "parsers/xml/module/view.hpp"
#include "parsers/xml/module/xerces.hpp"

namespace levity::xml {
namespace {

using xalanc::XalanDOMString;
using xalanc::XObject;

class NoPrefixes final : public xalanc::PrefixResolver {
 public:
  const XalanDOMString* getNamespaceForPrefix(const XalanDOMString& /*prefix*/) const override { return nullptr; }
  const XalanDOMString& getURI() const override { return none_; }

 private:
  XalanDOMString none_;
};

/// Xalan's own prints each problem. It throws when this returns from an error.
class QuietConstruction final : public xalanc::XPathConstructionContextDefault {
 public:
  using XPathConstructionContextDefault::problem;
  void problem(eSource /*source*/, eClassification /*kind*/, const XalanDOMString& /*message*/,
               const xercesc::Locator* /*locator*/, const xalanc::XalanNode* /*node*/) override {}
};

class Execution final : public xalanc::XPathExecutionContextDefault {
 public:
  Execution(xalanc::XPathEnvSupport& environment, xalanc::DOMSupport& dom, xalanc::XObjectFactory& objects,
            Query::Variables variables)
      : XPathExecutionContextDefault(environment, dom, objects), variables_(variables) {}

  /// A number that a double might round goes as text.
  const xalanc::XObjectPtr getVariable(const xalanc::XalanQName& name, const xercesc::Locator* /*locator*/) override {
    constexpr std::size_t kExactDigits = 15;
    const Value value = variables_(narrow(name.getLocalPart().c_str()));
    const std::string text = value.text();
    if (value.is<bool>()) {
      return getXObjectFactory().createBoolean(value.truth());
    }
    if (const auto whole = parse_integer(text); whole && value.is<Decimal>() && text.size() <= kExactDigits) {
      return getXObjectFactory().createNumber(static_cast<double>(*whole));
    }
    refuse_forbidden(text);
    return getXObjectFactory().createString(widen(text));
  }

 private:
  Query::Variables variables_;
};

/// Its first line. The rest quotes the translation, which the user never wrote.
std::string summary(const xalanc::XSLException& problem) {
  const std::string message = narrow(problem.getMessage().c_str());
  return message.substr(0, message.find('\n'));
}

Value number_of(double number) {
  const std::optional<Decimal> decimal =
      std::isfinite(number) ? Decimal::parse(fmt::format("{}", number + 0.0)) : std::nullopt;
  return decimal ? Value(*decimal) : Value();
}

Query::Result result_of(const XObject& object, xalanc::XPathExecutionContext& execution) {
  switch (object.getType()) {
    case XObject::eTypeBoolean:
      return {.type = Query::Type::kOther, .value = object.boolean(execution)};
    case XObject::eTypeNumber:
      return {.type = Query::Type::kOther, .value = number_of(object.num(execution))};
    case XObject::eTypeNodeSet: {
      Query::Result result;
      for (xalanc::NodeRefListBase::size_type i = 0; i < object.nodeset().getLength(); ++i) {
        result.nodes.push_back(&node_of(*object.nodeset().item(i)));
      }
      return result;
    }
    default:
      return {.type = Query::Type::kText, .value = narrow(object.str(execution).c_str())};
  }
}

class XalanQuery final : public Query {
 public:
  explicit XalanQuery(std::string_view xpath) : xpath_(xalanc::XalanMemMgrs::getDefaultXercesMemMgr()) {
    try {
      xalanc::XPathProcessorImpl().initXPath(xpath_, construction_, widen(xpath), prefixes_);
    } catch (const xalanc::XSLException& problem) {
      throw Fault("this is not XPath 1.0", summary(problem));
    }
  }

  Result evaluate(Node& context, Variables variables) const override {
    xalanc::XPathEnvSupportDefault environment;
    xalanc::DOMSupportDefault dom;
    xalanc::XObjectFactoryDefault objects;
    Execution execution(environment, dom, objects, variables);
    try {
      return result_of(*xpath_.execute(&view_of(context), prefixes_, execution), execution);
    } catch (const xalanc::XSLException& problem) {
      throw Fault("the XPath cannot be evaluated", summary(problem));
    }
  }

 private:
  NoPrefixes prefixes_;
  /// It owns the XPath's strings.
  QuietConstruction construction_;
  xalanc::XPath xpath_;
};

}  // namespace

std::unique_ptr<Query> compile_query(std::string_view xpath) { return std::make_unique<XalanQuery>(xpath); }

}  // namespace levity::xml
