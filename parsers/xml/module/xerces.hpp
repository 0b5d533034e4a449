#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include <xalanc/XalanDOM/XalanDOMString.hpp>
#include <xercesc/sax/ErrorHandler.hpp>
#include <xercesc/sax/InputSource.hpp>
#include <xercesc/util/XMLEntityResolver.hpp>

#include "engine/fault.hpp"
#include "parsers/xml/library.hpp"

/// What the module's parts share.
namespace levity::xml {

std::string narrow(const XMLCh* text);
xalanc::XalanDOMString widen(std::string_view text);

/// For text in UTF-8, which must outlive it. White space may stand before the declaration.
std::unique_ptr<xercesc::InputSource> input_of(std::string_view text, const std::string& uri = "message");

/// Collects a parser's errors. It stops the parser with a Fault at a fatal one, or at the tenth.
class Errors final : public xercesc::ErrorHandler {
 public:
  explicit Errors(std::string cause) : cause_(std::move(cause)) {}

  /// Runs the parser, and throws Fault if there were errors.
  void run(FunctionRef<void()> parse);

  void warning(const xercesc::SAXParseException& /*problem*/) override {}
  void error(const xercesc::SAXParseException& problem) override;
  void fatalError(const xercesc::SAXParseException& problem) override;
  void resetErrors() override {}

 private:
  Fault fault() const;

  std::string cause_;
  /// Each one's place, and its text, which may quote the document.
  TextPairs found_;
};

/// Gives a parser the configuration's files, and never lets it open anything itself.
class Files final : public xercesc::XMLEntityResolver {
 public:
  explicit Files(ReadFile read) : read_(read) {}

  std::unique_ptr<xercesc::InputSource> open(const std::string& path);
  xercesc::InputSource* resolveEntity(xercesc::XMLResourceIdentifier* wanted) override;

  /// Why a file was refused. The parser got an empty one in its place.
  std::optional<Fault> refusal;

 private:
  ReadFile read_;
  std::vector<std::unique_ptr<std::string>> texts_;
};

/// With each URI that Files gave out as a path from the configuration's root.
std::string with_paths(std::string text);

std::unique_ptr<Query> compile_query(std::string_view xpath);
std::unique_ptr<Stylesheet> compile_stylesheet(const std::string& path, ReadFile read);
/// Starts Xalan, without the functions that reach outside a transformation.
void start_xalan();

}  // namespace levity::xml
