#include "parsers/xml/xpath.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "engine/expression/scanner.hpp"
#include "engine/support/text.hpp"

namespace levity::xml {
namespace {

struct Token {
  enum class Kind : std::uint8_t { kName, kFunction, kAxis, kLiteral, kNumber, kVariable, kOperator, kSymbol };

  Kind kind;
  std::string_view text;
  /// How many brackets are open before it.
  int depth = 0;
};
using Kind = Token::Kind;
using Tokens = std::span<const Token>;

bool starts_name(char c) { return is_letter(c) || c == '_' || !is_ascii({&c, 1}); }
bool continues_name(char c) { return starts_name(c) || is_digit(c) || c == '-' || c == '.'; }

void check_function(std::string_view name) {
  constexpr std::string_view kKnown =
      "boolean ceiling comment concat contains count false floor id lang last local-name name namespace-uri node "
      "normalize-space not number position processing-instruction round starts-with string string-length substring "
      "substring-after substring-before sum text translate true";
  std::vector<std::string> known;
  for_each_piece(kKnown, ' ', [&](std::string_view each) { known.emplace_back(each); });
  if (std::ranges::count(known, name) == 0) {
    throw Fault(fmt::format("XPath 1.0 has no function `{}`", name), suggest(name, known));
  }
}

/// Tells names from operators as section 3.7 of XPath 1.0 does.
class Tokeniser {
 public:
  explicit Tokeniser(std::string_view text) : scanner_(text) {}

  std::vector<Token> run() {
    constexpr int kDeepestBrackets = 100;
    int depth = 0;
    for (scanner_.skip_space(); !scanner_.rest().empty(); scanner_.skip_space()) {
      const std::size_t start = scanner_.position();
      check_operand();
      const Kind kind = take();
      const std::string_view text = tokens_.emplace_back(Token{kind, scanner_.since(start), depth}).text;
      depth += text == "(" || text == "[" ? 1 : 0;
      depth -= text == ")" || text == "]" ? 1 : 0;
      if (depth > kDeepestBrackets) {
        throw Fault("the XPath is nested more than 100 deep");
      }
      if (kind == Kind::kFunction) {
        check_function(text);
      }
    }
    if (wants_operand() && (tokens_.size() != 1 || tokens_.front().text != "/")) {
      throw Fault("the XPath ends too soon");
    }
    return std::move(tokens_);
  }

 private:
  bool wants_operand() const {
    if (tokens_.empty()) {
      return true;
    }
    const Token& last = tokens_.back();
    return last.kind == Kind::kOperator ||
           (last.kind == Kind::kSymbol && last.text != ")" && last.text != "]" && !last.text.starts_with('.'));
  }

  /// Xalan would take a missing operand for an empty path.
  void check_operand() const {
    const bool ends = std::string_view(")],").find(scanner_.peek()) != std::string_view::npos;
    if (!ends || tokens_.empty() || !wants_operand()) {
      return;
    }
    const std::string_view last = tokens_.back().text;
    const auto before = tokens_.size() < 2 ? nullptr : &tokens_[tokens_.size() - 2];
    const bool no_arguments = last == "(" && before != nullptr && before->kind == Kind::kFunction;
    const bool root = last == "/" && before != nullptr && (before->text == "(" || before->kind == Kind::kOperator);
    if (!no_arguments && !root) {
      throw Fault(fmt::format("`{}` needs something after it in the XPath", last));
    }
  }

  Kind take() {
    const char c = scanner_.peek();
    if (c == '"' || c == '\'') {
      const std::size_t end = scanner_.rest().find(c, 1);
      if (end == std::string_view::npos) {
        throw Fault("a quote in the XPath is never closed");
      }
      scanner_.advance(end + 1);
      return Kind::kLiteral;
    }
    if (is_digit(c) || (c == '.' && is_digit(scanner_.peek(1)))) {
      scanner_.take_while([](char next) { return is_digit(next) || next == '.'; });
      return Kind::kNumber;
    }
    if (c == '$' && starts_name(scanner_.peek(1))) {
      scanner_.advance(1);
      scanner_.take_while(continues_name);
      return Kind::kVariable;
    }
    if (scanner_.take("*")) {
      return wants_operand() ? Kind::kName : Kind::kOperator;
    }
    return starts_name(c) ? take_name() : take_symbol();
  }

  Kind take_name() {
    const std::string_view word = scanner_.take_while(continues_name);
    if (!wants_operand()) {
      if (word != "and" && word != "or" && word != "div" && word != "mod") {
        throw Fault(fmt::format("`{}` cannot stand here in the XPath", word), "is a `/` or an operator missing?");
      }
      return Kind::kOperator;
    }
    if (!scanner_.take(":*") && starts_name(scanner_.peek(1)) && scanner_.take(":")) {
      scanner_.take_while(continues_name);
    }
    const std::string_view after = trim(scanner_.rest());
    if (after.starts_with('(')) {
      return Kind::kFunction;
    }
    return after.starts_with("::") ? Kind::kAxis : Kind::kName;
  }

  Kind take_symbol() {
    const auto takes = [&](std::string_view symbol) { return scanner_.take(symbol); };
    if (std::ranges::any_of(std::array{"//", "/", "|", "+", "-", "=", "!=", "<=", ">=", "<", ">"}, takes)) {
      return Kind::kOperator;
    }
    if (std::ranges::any_of(std::array{"..", ".", "::", "@", "(", ")", "[", "]", ","}, takes)) {
      return Kind::kSymbol;
    }
    throw Fault(fmt::format("`{}` cannot stand here in the XPath", scanner_.peek()));
  }

  Scanner scanner_;
  std::vector<Token> tokens_;
};

NameTest test_for(std::string_view name, const Bindings& bindings) {
  const std::size_t colon = name.find(':');
  NameTest test{std::string(name.substr(0, colon == std::string_view::npos ? 0 : colon)),
                std::string(name.substr(colon + 1))};
  if (test.local != "*" && !library().is_name(test.local)) {
    throw Fault(fmt::format("`{}` is not a name in XML", test.local));
  }
  if (const auto bound = bindings.find(test.prefix); bound != bindings.end()) {
    test.uri = bound->second;
  }
  return test;
}

/// The same test as NameTest::matches makes.
std::string standard_test(const NameTest& test, bool of_element) {
  const bool any = test.local == "*";
  if (test.uri) {
    return fmt::format(R"(*{}[namespace-uri()="{}"])", any ? "" : fmt::format("[local-name()='{}']", test.local),
                       *test.uri);
  }
  if (!test.prefix.empty()) {
    return any ? fmt::format("*[starts-with(name(),'{}:')]", test.prefix)
               : fmt::format("*[name()='{}']", test.spelled());
  }
  return any || !of_element ? test.local : fmt::format("*[local-name()='{}']", test.local);
}

/// Whether a name or `text()` comes first, with no predicate.
bool is_bare_test(Tokens tokens) {
  if (tokens.empty() ||
      (tokens[0].kind != Kind::kName && (tokens[0].kind != Kind::kFunction || tokens[0].text != "text"))) {
    return false;
  }
  const std::size_t length = tokens[0].kind == Kind::kName ? 1 : 3;
  return tokens.size() <= length || tokens[length].text != "[";
}

std::string translate(Tokens tokens, const Bindings& bindings) {
  const auto text_at = [&](std::size_t index) { return index < tokens.size() ? tokens[index].text : ""; };
  std::string standard;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.kind == Kind::kName) {
      const std::string_view axis = text_at(i - 1) == "::" ? text_at(i - 2) : text_at(i - 1);
      const bool of_element = axis != "@" && axis != "attribute" && axis != "namespace";
      standard += standard_test(test_for(token.text, bindings), of_element);
    } else if (token.text == "//" && is_bare_test(tokens.subspan(i + 1))) {
      standard += "/descendant::";  // It means the same here, and spares Xalan the merging of a list for each parent.
    } else {
      const bool spaced = token.kind == Kind::kOperator && !token.text.starts_with('/');
      standard += spaced ? fmt::format(" {} ", token.text) : std::string(token.text);
    }
  }
  return standard;
}

bool is_plain_name(const Token& token) { return token.kind == Kind::kName && !token.text.ends_with('*'); }

std::optional<PlainStep> plain_step(Tokens tokens, const Bindings& bindings) {
  using Axis = PlainStep::Axis;
  constexpr std::size_t kTokensOfKey = 6;
  if (tokens.size() == 1 && (tokens[0].text == "." || tokens[0].text == "..")) {
    return PlainStep{tokens[0].text == "." ? Axis::kSelf : Axis::kParent};
  }
  if (tokens.size() == 2 && tokens[0].text == "@" && is_plain_name(tokens[1])) {
    return PlainStep{Axis::kAttribute, test_for(tokens[1].text, bindings)};
  }
  if (tokens.empty() || !is_plain_name(tokens[0])) {
    return std::nullopt;
  }
  PlainStep step{Axis::kChild, test_for(tokens[0].text, bindings)};
  tokens = tokens.subspan(1);
  while (tokens.size() >= kTokensOfKey && tokens[0].text == "[" && tokens[1].text == "@" && is_plain_name(tokens[2]) &&
         tokens[3].text == "=" && tokens[4].kind == Kind::kLiteral && tokens[kTokensOfKey - 1].text == "]") {
    step.keys.emplace_back(test_for(tokens[2].text, bindings), tokens[4].text.substr(1, tokens[4].text.size() - 2));
    tokens = tokens.subspan(kTokensOfKey);
  }
  if (tokens.size() == 3 && tokens[0].text == "[" && tokens[2].text == "]") {
    step.position = parse_integer(tokens[1].text);
  }
  return tokens.empty() || step.position ? std::optional(std::move(step)) : std::nullopt;
}

/// Takes plain steps off the end, each with the `/` before it. `..` counts only before all that go down.
std::vector<PlainStep> take_plain_steps(Tokens& tokens, const Bindings& bindings) {
  const auto outer_operator = [](const Token& token) { return token.depth == 0 && token.kind == Kind::kOperator; };
  std::vector<PlainStep> steps;
  if (std::ranges::any_of(tokens, [&](const Token& token) { return outer_operator(token) && token.text[0] != '/'; })) {
    return steps;
  }
  for (bool rising = false; !tokens.empty();) {
    const auto slash = std::find_if(tokens.rbegin(), tokens.rend(), outer_operator);
    const auto before = static_cast<std::size_t>(tokens.rend() - slash);
    std::optional<PlainStep> step = plain_step(tokens.subspan(before), bindings);
    if (!step || (before > 0 && slash->text == "//") || (rising && step->axis != PlainStep::Axis::kParent)) {
      break;
    }
    rising = step->axis == PlainStep::Axis::kParent;
    steps.insert(steps.begin(), std::move(*step));
    tokens = tokens.first(before == 0 ? 0 : before - 1);
  }
  return steps;
}

}  // namespace

bool NameTest::matches(const Node& node) const {
  if (node.local_name() != local || node.declares_namespace()) {
    return false;
  }
  return uri ? node.namespace_uri() == *uri : node.prefix() == prefix || (prefix.empty() && node.is_element());
}

Xpath Xpath::parse(std::string_view text, const Bindings& bindings) {
  const std::vector<Token> tokens = Tokeniser(text).run();
  Tokens rest = tokens;
  Xpath xpath;
  xpath.standard = translate(tokens, bindings);
  xpath.steps = take_plain_steps(rest, bindings);
  xpath.start = translate(rest, bindings);
  xpath.absolute = tokens.front().text == "/";
  return xpath;
}

}  // namespace levity::xml
