#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/support/function_ref.hpp"
#include "engine/support/json.hpp"
#include "engine/values/value.hpp"

/// What Xerces-C and Xalan-C do for Levity. They are in a module, which is loaded on first use. All text is UTF-8,
/// whatever it declares. Threads may share each of these objects, and bad input throws Fault.
namespace levity::xml {

struct Node;
using Nodes = std::vector<Node*>;

/// A compiled expression of XPath 1.0.
class Query {
 public:
  enum class Type : std::uint8_t { kNodes, kText, kOther };
  struct Result {
    Type type = Type::kNodes;
    /// In document order.
    Nodes nodes = {};
    Value value = {};
  };
  using Variables = FunctionRef<Value(const std::string& name)>;

  virtual ~Query() = default;
  virtual Result evaluate(Node& context, Variables variables) const = 0;
};

class Schema {
 public:
  virtual ~Schema() = default;
  virtual void validate(std::string_view document) const = 0;
};

class Stylesheet {
 public:
  virtual ~Stylesheet() = default;
  virtual std::string transform(std::string_view document, const TextPairs& parameters) const = 0;
};

/// Gives the well-formed text of a file, by its path from the configuration's root.
using ReadFile = FunctionRef<std::string(const std::string& path)>;

class Library {
 public:
  virtual ~Library() = default;

  /// Throws Fault, with the line and column, unless the text is well-formed. It skips a DOCTYPE unread.
  virtual void check(std::string_view text) const = 0;
  /// Whether it can name an element, and has no prefix.
  virtual bool is_name(std::string_view text) const = 0;

  /// For an expression that has no prefixes.
  virtual std::unique_ptr<Query> query(std::string_view xpath) const = 0;
  /// These read the file and all that it includes now, and only through `read`.
  virtual std::unique_ptr<Schema> schema(const std::string& path, ReadFile read) const = 0;
  virtual std::unique_ptr<Stylesheet> stylesheet(const std::string& path, ReadFile read) const = 0;
};

const Library& library();

}  // namespace levity::xml
