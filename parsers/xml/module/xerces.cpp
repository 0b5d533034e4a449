#include "parsers/xml/module/xerces.hpp"

#include <fmt/format.h>
#include <unicode/unistr.h>

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <mutex>
#include <xercesc/framework/MemBufInputSource.hpp>
#include <xercesc/parsers/SAX2XMLReaderImpl.hpp>
#include <xercesc/sax/SAXParseException.hpp>
#include <xercesc/util/OutOfMemoryException.hpp>
#include <xercesc/util/PlatformUtils.hpp>
#include <xercesc/util/XMLChar.hpp>
#include <xercesc/util/XMLNetAccessor.hpp>
#include <xercesc/validators/common/Grammar.hpp>

#include "engine/support/text.hpp"
#include "parsers/xml/markup.hpp"

namespace levity::xml {
namespace {

using xercesc::XMLUni;

/// What the parsers take the configuration's root to be. No file is ever opened by this name.
constexpr std::string_view kRoot = "file:/levity-configuration/";

class Input final : public xercesc::InputSource {
 public:
  Input(std::string_view text, const std::string& uri) : InputSource(widen(uri).c_str()), text_(text) {
    setEncoding(XMLUni::fgUTF8EncodingString);
    // A declaration that is not at the very start is blanked out, so that lines and columns stay.
    if (const Markup first = next_markup(text, 0); first.kind == Markup::Kind::kDeclaration && first.begin > 0) {
      blanked_ = text;
      for (std::size_t at = first.begin; at < first.end; ++at) {
        blanked_[at] = text[at] == '\n' ? '\n' : ' ';
      }
      text_ = blanked_;
    }
  }

  xercesc::BinInputStream* makeStream() const override {
    xercesc::MemBufInputSource bytes(reinterpret_cast<const XMLByte*>(text_.data()), text_.size(), u"");
    bytes.setCopyBufToStream(false);
    return bytes.makeStream();
  }

 private:
  std::string_view text_;
  std::string blanked_;
};

/// The path from the configuration's root that a reference in the file `base` means.
std::string path_of(const std::string& reference, const std::string& base) {
  const bool resolved = reference.starts_with(kRoot);
  if (!resolved && (reference.starts_with('/') || reference.find(':') != std::string::npos)) {
    throw Fault(fmt::format("it includes {}, which is outside the configuration", reference),
                "put a copy in the configuration, and name that by a relative path");
  }
  const std::filesystem::path folder = std::filesystem::path(resolved ? "" : with_paths(base)).parent_path();
  return (folder / boost::replace_all_copy(with_paths(reference), "%20", " ")).lexically_normal();
}

/// It reads nothing by itself, but only what it is given.
std::unique_ptr<xercesc::SAX2XMLReaderImpl> make_reader() {
  auto reader = std::make_unique<xercesc::SAX2XMLReaderImpl>();
  reader->setFeature(XMLUni::fgXercesDisableDefaultEntityResolution, true);
  reader->setFeature(XMLUni::fgXercesLoadExternalDTD, false);
  return reader;
}

class XercesSchema final : public Schema {
 public:
  XercesSchema(const std::string& path, ReadFile read) : path_(path), reader_(make_reader()) {
    reader_->setFeature(XMLUni::fgSAX2CoreValidation, true);
    reader_->setFeature(XMLUni::fgXercesDynamic, false);
    reader_->setFeature(XMLUni::fgXercesSchema, true);
    reader_->setFeature(XMLUni::fgXercesHandleMultipleImports, true);
    Files files(read);
    Errors errors("not a valid schema");
    reader_->setXMLEntityResolver(&files);
    reader_->setErrorHandler(&errors);
    try {
      errors.run([&] { load(*files.open(path)); });
    } catch (const Fault& fault) {
      throw files.refusal.value_or(fault);
    }
    if (files.refusal) {
      throw Fault(*files.refusal);
    }
    // From here on, a message's own xsi:schemaLocation is not followed.
    reader_->setXMLEntityResolver(nullptr);
    reader_->setFeature(XMLUni::fgXercesLoadSchema, false);
    reader_->setFeature(XMLUni::fgXercesUseCachedGrammarInParse, true);
  }

  void validate(std::string_view document) const override {
    const std::scoped_lock lock(mutex_);
    Errors errors("the message does not fit " + path_);
    reader_->setErrorHandler(&errors);
    errors.run([&] { reader_->parse(*input_of(document)); });
  }

 private:
  void load(const xercesc::InputSource& input) {
    if (reader_->loadGrammar(input, xercesc::Grammar::SchemaGrammarType, true) == nullptr) {
      throw Fault("not a schema");
    }
  }

  std::string path_;
  /// The reader owns the grammar, and validates one message at a time.
  mutable std::mutex mutex_;
  std::unique_ptr<xercesc::SAX2XMLReaderImpl> reader_;
};

class Xerces final : public Library {
 public:
  /// The libraries stay started until the process ends, because any thread may still be using them.
  Xerces() {
    xercesc::XMLPlatformUtils::Initialize();
    delete std::exchange(xercesc::XMLPlatformUtils::fgNetAccessor, nullptr);
    start_xalan();
  }

  void check(std::string_view text) const override {
    const auto reader = make_reader();
    Errors errors("not XML");
    reader->setProperty(XMLUni::fgXercesScannerName, const_cast<XMLCh*>(XMLUni::fgWFXMLScanner));
    reader->setErrorHandler(&errors);
    errors.run([&] { reader->parse(*input_of(text)); });
  }

  bool is_name(std::string_view text) const override {
    const xalanc::XalanDOMString name = widen(text);
    return xercesc::XMLChar1_0::isValidNCName(name.c_str(), name.size());
  }

  std::unique_ptr<Query> query(std::string_view xpath) const override { return compile_query(xpath); }

  std::unique_ptr<Schema> schema(const std::string& path, ReadFile read) const override {
    return std::make_unique<XercesSchema>(path, read);
  }

  std::unique_ptr<Stylesheet> stylesheet(const std::string& path, ReadFile read) const override {
    return compile_stylesheet(path, read);
  }
};

}  // namespace

std::string narrow(const XMLCh* text) {
  std::string bytes;
  return text == nullptr ? bytes : icu::UnicodeString(text).toUTF8String(bytes);
}

xalanc::XalanDOMString widen(std::string_view text) {
  const auto wide = icu::UnicodeString::fromUTF8(text);
  xalanc::XalanDOMString result;
  result.append(wide.getBuffer(), static_cast<xalanc::XalanDOMString::size_type>(wide.length()));
  return result;
}

std::string with_paths(std::string text) {
  boost::replace_all(text, kRoot, "");
  return text;
}

std::unique_ptr<xercesc::InputSource> input_of(std::string_view text, const std::string& uri) {
  return std::make_unique<Input>(text, uri);
}

void Errors::run(FunctionRef<void()> parse) {
  try {
    parse();
  } catch (const xercesc::XMLException& problem) {
    throw Fault(cause_, narrow(problem.getMessage()));
  } catch (const xercesc::SAXException& problem) {
    throw Fault(cause_, narrow(problem.getMessage()));
  } catch (const xercesc::OutOfMemoryException&) {
    throw std::bad_alloc();
  } catch (const Fault&) {
    if (found_.empty()) {
      throw;
    }
  }
  if (!found_.empty()) {
    throw fault();
  }
}

void Errors::error(const xercesc::SAXParseException& problem) {
  constexpr std::size_t kMostErrors = 10;
  constexpr std::size_t kLongestText = 500;
  const std::string uri = narrow(problem.getSystemId());
  found_.emplace_back(fmt::format("line {}, column {}{}", problem.getLineNumber(), problem.getColumnNumber(),
                                  uri.starts_with(kRoot) ? " of " + with_paths(uri) : ""),
                      shorten(narrow(problem.getMessage()), kLongestText));
  if (found_.size() >= kMostErrors) {
    throw fault();
  }
}

void Errors::fatalError(const xercesc::SAXParseException& problem) {
  error(problem);
  throw fault();
}

Fault Errors::fault() const {
  std::string detail;
  for (const auto& [place, text] : found_) {
    detail += detail.empty() ? text : fmt::format("; {}: {}", place, text);
  }
  return Fault(fmt::format("{} at {}", cause_, found_.front().first), detail);
}

std::unique_ptr<xercesc::InputSource> Files::open(const std::string& path) {
  return input_of(*texts_.emplace_back(std::make_unique<std::string>(read_(path))), std::string(kRoot) + path);
}

xercesc::InputSource* Files::resolveEntity(xercesc::XMLResourceIdentifier* wanted) {
  const std::string reference = narrow(wanted->getSystemId());
  if (reference.empty() && wanted->getResourceIdentifierType() == xercesc::XMLResourceIdentifier::SchemaImport) {
    return nullptr;  // It names only a namespace.
  }
  try {
    return open(path_of(reference, narrow(wanted->getBaseURI()))).release();
  } catch (const Fault& fault) {
    refusal = refusal.value_or(fault);
    return input_of("").release();
  }
}

}  // namespace levity::xml

extern "C" const void* levity_module() {
  static const levity::xml::Library* const library = new levity::xml::Xerces;
  return library;
}
