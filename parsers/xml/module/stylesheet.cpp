#include <algorithm>
#include <cstddef>
#include <memory_resource>
#include <mutex>
#include <xalanc/PlatformSupport/XalanOutputStreamPrintWriter.hpp>
#include <xalanc/XPath/Function.hpp>
#include <xalanc/XPath/XObjectFactoryDefault.hpp>
#include <xalanc/XPath/XPath.hpp>
#include <xalanc/XSLT/FunctionSystemProperty.hpp>
#include <xalanc/XSLT/StylesheetExecutionContext.hpp>
#include <xalanc/XSLT/TraceListener.hpp>
#include <xalanc/XSLT/TracerEvent.hpp>
#include <xalanc/XalanEXSLT/XalanEXSLTCommon.hpp>
#include <xalanc/XalanEXSLT/XalanEXSLTDateTime.hpp>
#include <xalanc/XalanEXSLT/XalanEXSLTDynamic.hpp>
#include <xalanc/XalanEXSLT/XalanEXSLTMath.hpp>
#include <xalanc/XalanEXSLT/XalanEXSLTSet.hpp>
#include <xalanc/XalanEXSLT/XalanEXSLTString.hpp>
#include <xalanc/XalanExtensions/XalanExtensions.hpp>
#include <xalanc/XalanTransformer/XalanTransformer.hpp>
#include <xalanc/XalanTransformer/XalanTransformerOutputStream.hpp>
#include <xercesc/sax/HandlerBase.hpp>

#include "engine/support/bytes.hpp"
#include "engine/support/charset.hpp"
#include "engine/support/text.hpp"
#include "parsers/xml/markup.hpp"
#include "parsers/xml/module/xerces.hpp"

namespace levity::xml {
namespace {

using xalanc::XalanDOMString;
using xalanc::XalanTransformer;
using xalanc::XObjectPtr;

/// Takes the place of document().
class Refused final : public xalanc::Function {
 public:
  using Function::execute;
  XObjectPtr execute(xalanc::XPathExecutionContext& /*execution*/, xalanc::XalanNode* /*context*/,
                     const XObjectPtr /*uri*/, const xercesc::Locator* /*locator*/) const override {
    throw Fault(kCause);
  }
  Refused* clone(xercesc::MemoryManager& memory) const override { return xalanc::XalanCopyConstruct(memory, *this); }

 private:
  static constexpr const char* kCause = "a stylesheet cannot use document(); pass the value as a parameter";

  /// Xalan calls this for any other number of arguments.
  const XalanDOMString& getError(XalanDOMString& /*buffer*/) const override { throw Fault(kCause); }
};

/// Xalan's own reads the process's environment for a name without a prefix.
class SystemProperty final : public xalanc::FunctionSystemProperty {
 public:
  using FunctionSystemProperty::execute;
  using FunctionSystemProperty::FunctionSystemProperty;

  XObjectPtr execute(xalanc::XPathExecutionContext& execution, xalanc::XalanNode* context, const XObjectPtr name,
                     const xercesc::Locator* locator) const override {
    const bool prefixed = narrow(name->str(execution).c_str()).find(':') != std::string::npos;
    return prefixed ? FunctionSystemProperty::execute(execution, context, name, locator)
                    : execution.getXObjectFactory().createString(XalanDOMString());
  }
  SystemProperty* clone(xercesc::MemoryManager& memory) const override {
    return new (memory.allocate(sizeof(SystemProperty))) SystemProperty(memory);
  }
};

/// Bounds a transformation. Xalan runs templates in a loop, with its stack on the heap, and tells a listener of each
/// instruction. All of Xalan's memory comes from here, so none is lost when a Fault passes through it.
class Bounds final : public xercesc::MemoryManager, public xalanc::TraceListener {
 public:
  void* allocate(XMLSize_t size) override {
    // Destructors allocate a little too, so a small excess waits for the next instruction.
    constexpr std::size_t kLarge = 64 * kKiB;
    if (size >= kLarge) {
      check_memory(size);
    }
    // The pool of libstdc++ 12 aligns a block only as well as its size.
    size = (size + sizeof(Header) - 1) / sizeof(Header) * sizeof(Header);
    auto* header = new (pool_.allocate(sizeof(Header) + size)) Header{size};
    used_ += size;
    return header + 1;
  }

  void deallocate(void* block) override {
    if (block != nullptr) {
      Header* header = static_cast<Header*>(block) - 1;
      used_ -= header->size;
      pool_.deallocate(header, sizeof(Header) + header->size);
    }
  }

  MemoryManager* getExceptionMemoryManager() override { return &xalanc::XalanMemMgrs::getDefaultXercesMemMgr(); }

  void trace(const xalanc::TracerEvent& event) override {
    constexpr int kDeepestStack = 100'000;
    constexpr std::size_t kMostInstructions = 50'000'000;
    if (event.m_executionContext.getCurrentStackFrameIndex() > kDeepestStack) {
      throw Fault("the stylesheet recurses too deeply: more than 100,000 calls and variables are open");
    }
    if (++instructions_ > kMostInstructions) {
      throw Fault("the stylesheet has not ended after 50 million instructions");
    }
    check_memory(0);
  }
  void selected(const xalanc::SelectionEvent& /*event*/) override {}
  void generated(const xalanc::GenerateEvent& /*event*/) override {}

  /// For Xalan's output handler. The result counts as memory.
  static CallbackSizeType write(const char* bytes, CallbackSizeType size, void* bounds) {
    auto& self = *static_cast<Bounds*>(bounds);
    self.result.append(bytes, size);
    return size;
  }

  std::string result;

 private:
  struct alignas(std::max_align_t) Header {
    std::size_t size;
  };

  void check_memory(std::size_t more) const {
    constexpr std::size_t kMostBytes = 512 * kMiB;
    if (used_ + result.size() + more > kMostBytes) {
      throw Fault("the stylesheet needs more than 512 MiB for this message");
    }
  }

  std::pmr::unsynchronized_pool_resource pool_;
  std::size_t used_ = 0;
  std::size_t instructions_ = 0;
};

/// Xalan's input source, for one of ours.
class Input final : public xalanc::XSLTInputSource {
 public:
  explicit Input(std::unique_ptr<xercesc::InputSource> input) : input_(std::move(input)) {
    setSystemId(input_->getSystemId());
    setEncoding(input_->getEncoding());
  }
  xercesc::BinInputStream* makeStream() const override { return input_->makeStream(); }

 private:
  std::unique_ptr<xercesc::InputSource> input_;
};

/// On one line.
std::string last_error(const XalanTransformer& transformer) {
  constexpr std::size_t kLongest = 1000;
  std::string text = with_paths(std::string(trim(transformer.getLastError())));
  const bool readable = is_utf8(text);
  std::ranges::replace_if(text, [&](char c) { return c == '\n' || (!readable && !is_ascii({&c, 1})); }, ' ');
  return std::string(shorten(text, kLongest));
}

class XalanStylesheet final : public Stylesheet {
 public:
  XalanStylesheet(const std::string& path, ReadFile read) : path_(path) {
    Files files(read);
    owner_.setWarningStream(nullptr);
    owner_.setXMLEntityResolver(&files);
    owner_.setErrorHandler(&throwing_);
    const int status = owner_.compileStylesheet(Input(files.open(path)), compiled_);
    owner_.setXMLEntityResolver(nullptr);
    if (files.refusal || status != 0) {
      throw files.refusal.value_or(Fault("not a valid stylesheet", last_error(owner_)));
    }
  }

  std::string transform(std::string_view document, const TextPairs& parameters) const override {
    const std::scoped_lock lock(mutex_);
    Bounds bounds;
    xalanc::XObjectFactoryDefault objects;
    XalanTransformer transformer(bounds);
    transformer.setWarningStream(nullptr);
    transformer.setOutputEncoding(widen("UTF-8"));
    transformer.addTraceListener(&bounds);
    for (const auto& [name, value] : parameters) {
      refuse_forbidden(value);
      transformer.setStylesheetParam(widen(name), objects.createString(widen(value)));
    }
    xalanc::XalanTransformerOutputStream stream(bounds, &bounds, Bounds::write);
    xalanc::XalanOutputStreamPrintWriter writer(stream);
    if (transformer.transform(Input(input_of(document)), compiled_, xalanc::XSLTResultTarget(&writer)) != 0) {
      throw Fault(path_ + " failed", last_error(transformer));
    }
    writer.flush();
    return std::move(bounds.result);
  }

 private:
  std::string path_;
  /// Xalan's empty containers allocate when they are first read, so even a compiled stylesheet changes in use.
  mutable std::mutex mutex_;
  /// Without a handler Xalan prints errors.
  xercesc::HandlerBase throwing_;
  Bounds memory_;
  XalanTransformer owner_{memory_};
  const xalanc::XalanCompiledStylesheet* compiled_ = nullptr;
};

}  // namespace

void start_xalan() {
  xercesc::MemoryManager& memory = xalanc::XalanMemMgrs::getDefaultXercesMemMgr();
  XalanTransformer::initialize();
  xalanc::XalanExtensionsInstaller::uninstallGlobal(memory);
  xalanc::XalanEXSLTCommonFunctionsInstaller::uninstallGlobal(memory);
  xalanc::XalanEXSLTDateTimeFunctionsInstaller::uninstallGlobal(memory);
  xalanc::XalanEXSLTDynamicFunctionsInstaller::uninstallGlobal(memory);
  xalanc::XalanEXSLTMathFunctionsInstaller::uninstallGlobal(memory);
  xalanc::XalanEXSLTSetFunctionsInstaller::uninstallGlobal(memory);
  xalanc::XalanEXSLTStringFunctionsInstaller::uninstallGlobal(memory);
  xalanc::XPath::installFunction(widen("document"), Refused());
  xalanc::XPath::installFunction(widen("system-property"), SystemProperty(memory));
}

std::unique_ptr<Stylesheet> compile_stylesheet(const std::string& path, ReadFile read) {
  return std::make_unique<XalanStylesheet>(path, read);
}

}  // namespace levity::xml
