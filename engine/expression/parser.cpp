#include "engine/expression/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/expression/members.hpp"
#include "engine/expression/mistakes.hpp"
#include "engine/expression/operators.hpp"
#include "engine/functions/function.hpp"
#include "engine/support/text.hpp"

namespace levity {
namespace {

using Shape = Expression::Shape;

constexpr int kDeepest = 100;
constexpr int kMostOperators = 2000;

/// Recursive descent, from the loosest operator to the tightest.
class Parser {
 public:
  Parser(Scanner& scanner, const Names& names) : scanner_(scanner), names_(names) {}

  Expression expression() {
    if (++depth_ > kDeepest) {
      scanner_.fail("the expression is nested more than 100 deep");
    }
    Expression result = logical("or", true, [this] { return logical("and", false, [this] { return negation(); }); });
    --depth_;
    return result;
  }

  PathPtr path() {
    const auto condition = [this] {
      const bool outer = std::exchange(itemwise_, false);
      const std::size_t start = scanner_.position();
      const int paths_before = paths_;
      Expression test = single(start, expression());
      itemwise_ = outer;
      if (paths_ == paths_before) {
        throw SyntaxFault(start, "brackets hold a plain number, `*`, or a condition that reads the message",
                          "for a computed position, use item(OBX[*]-5, position)");
      }
      return test;
    };
    Scanner start = scanner_;
    for (const FormatPtr& format : names_.formats) {
      if (PathPtr found = format->compile(scanner_, condition)) {
        ++paths_;
        if (names_.path_compiled) {
          names_.path_compiled(*found, start.position());
        }
        if (start.take("var.") && names_.variable_read) {
          names_.variable_read(std::string(start.take_word()));
        }
        return found;
      }
    }
    return nullptr;
  }

  PathPtr required_path() {
    scanner_.skip_space();
    PathPtr found = path();
    if (!found) {
      scanner_.fail("expected a path", "such as PID-5.1, OBX, $.results or var.rows[*]");
    }
    return found;
  }

  void close(std::string_view bracket) {
    if (!scanner_.take_symbol(bracket)) {
      fail_at_leftover(scanner_, fmt::format("expected `{}`", bracket));
    }
  }

 private:
  Expression single(std::size_t start, Expression operand) const {
    if (!itemwise_) {
      require_single(start, operand);
    }
    return operand;
  }

  void count_operator() {
    if (++operators_ > kMostOperators) {
      scanner_.fail("the expression has more than 2000 operators", "for many values, use `in` with a list, or `map`");
    }
  }

  /// `or` stops at the first true operand, `and` at the first false one.
  Expression logical(std::string_view keyword, bool stops_at, FunctionRef<Expression()> operand) {
    const std::size_t start = scanner_.position();
    Expression left = operand();
    while (scanner_.take_keyword(keyword)) {
      count_operator();
      const bool outer = std::exchange(itemwise_, false);
      left = Expression([first = single(start, left), second = single(start, operand()), stops_at](const Context& c) {
        return Value(first.test(c) == stops_at ? stops_at : second.test(c));
      });
      itemwise_ = outer;
    }
    return left;
  }

  Expression negation() {
    if (!scanner_.take_keyword("not")) {
      return comparison();
    }
    count_operator();
    const std::size_t start = scanner_.position();
    const Expression operand = single(start, negation());
    return combine(operator_for("=="), truth_of(operand), Expression::of(false));
  }

  Expression truth_of(const Expression& operand) const {
    return Expression(
        [operand, itemwise = itemwise_](const Context& context) {
          const auto truth = [](const Value& value) { return Value(value.truth()); };
          return itemwise ? for_each_item(operand(context), truth) : truth(operand(context));
        },
        operand.shape() == Shape::kList ? Shape::kList : Shape::kUnknown);
  }

  Expression comparison() {
    return binary({"==", "!=", "<=", ">=", "<", ">", "in", "not in"}, [this] {
      return binary({"+", "-"}, [this] { return binary({"*", "/", "%"}, [this] { return unary(); }); });
    });
  }

  const Operator* take_operator(std::initializer_list<std::string_view> symbols) {
    scanner_.skip_space();
    for (const std::string_view symbol : symbols) {
      const bool unspaced_minus = symbol == "-" && (scanner_.peek(1) != ' ' || !scanner_.since(0).ends_with(' '));
      if (!unspaced_minus && (is_letter(symbol[0]) ? scanner_.take_keyword(symbol) : scanner_.take(symbol))) {
        count_operator();
        return &operator_for(symbol);
      }
    }
    return nullptr;
  }

  Expression binary(std::initializer_list<std::string_view> symbols, FunctionRef<Expression()> operand) {
    scanner_.skip_space();
    const std::size_t start = scanner_.position();
    Expression left = operand();
    while (const Operator* op = take_operator(symbols)) {
      scanner_.skip_space();
      const std::size_t right_start = scanner_.position();
      const Expression right = operand();
      check_operand(*op, start, single(start, left));
      check_operand(*op, right_start, right);
      if (!op->symbol.ends_with("in")) {
        require_single(right_start, right);
      } else if (right.shape() == Shape::kText) {
        throw SyntaxFault(right_start, "`in` needs a list after it",
                          R"(write ["A", "B"]; to search text, use contains())");
      }
      left = combine(*op, left, right);
    }
    return left;
  }

  Expression combine(const Operator& op, const Expression& left, const Expression& right) const {
    if (itemwise_) {
      return Expression(
          [&op, left, right](const Context& context) {
            const Value second = right(context);
            return for_each_item(left(context), [&](const Value& item) { return op.apply(item, second); });
          },
          left.shape() == Shape::kList ? Shape::kList : Shape::kUnknown);
    }
    if (right.constant() != nullptr) {
      return Expression(
          [&op, left, right](const Context& context) { return op.apply(left(context), *right.constant()); });
    }
    return Expression([&op, left, right](const Context& context) {
      const Value first = left(context);
      return op.apply(first, right(context));
    });
  }

  Expression unary() {
    scanner_.skip_space();
    if (scanner_.peek() != '-' || is_digit(scanner_.peek(1))) {
      return primary();
    }
    scanner_.advance(1);
    const std::size_t start = scanner_.position();
    const Expression operand = single(start, primary());
    check_operand(operator_for("-"), start, operand);
    return combine(operator_for("*"), operand, Expression::of(Decimal(-1)));
  }

  Expression primary() {
    scanner_.skip_space();
    const char first = scanner_.peek();
    if (first == '"' || first == '\'') {
      return Expression::of(scanner_.take_string());
    }
    if (is_digit(first) || first == '-') {
      return number();
    }
    if (scanner_.take("(")) {
      Expression inner = expression();
      close(")");
      return inner;
    }
    if (scanner_.take("[")) {
      return list(sequence("]"));
    }
    if (const PathPtr found = path()) {
      return Expression::of(found);
    }
    if (scanner_.rest().starts_with("${")) {
      scanner_.fail("this is already an expression", "leave out `${` and `}`");
    }
    if (!is_letter(first)) {
      scanner_.fail("expected a value", first == '!' ? "write `not`" : "");
    }
    return named();
  }

  Expression number() {
    const std::size_t start = scanner_.position();
    scanner_.take("-");
    scanner_.take_word();
    while (scanner_.take(".")) {
      scanner_.take_word();
    }
    const auto number = Decimal::parse(scanner_.since(start));
    if (!number || number->text() != scanner_.since(start)) {
      throw SyntaxFault(start, "not a plain number", fmt::format("for text, write \"{}\"", scanner_.since(start)));
    }
    return Expression::of(*number);
  }

  std::vector<Expression> sequence(std::string_view bracket, bool first_may_be_bare = false) {
    std::vector<Expression> items;
    while (!scanner_.take_symbol(bracket)) {
      const std::size_t start = scanner_.position();
      items.push_back(expression());
      if (items.size() > 1 || !first_may_be_bare) {
        refuse_bare_word(start, items.back());
      }
      if (!scanner_.take_symbol(",")) {
        close(bracket);
        break;
      }
    }
    return items;
  }

  static Expression list(const std::vector<Expression>& items) {
    if (std::ranges::all_of(items, [](const Expression& item) { return item.constant() != nullptr; })) {
      Value::List values;
      for (const Expression& item : items) {
        values.push_back(*item.constant());
      }
      return Expression::of(std::move(values));
    }
    return Expression([items](const Context& context) { return Value(evaluate_all(items, context)); }, Shape::kList);
  }

  Expression named() {
    const std::size_t start = scanner_.position();
    const std::string word(scanner_.take_word());
    if (word == "true" || word == "false") {
      return Expression::of(word == "true");
    }
    if (word == "null") {
      return Expression::of(Value::Null());
    }
    try {
      if (scanner_.take("(")) {
        return word == "secret" ? secret() : call(start, word);
      }
      if (scanner_.take(".")) {
        return compile_member(word, scanner_, names_);
      }
    } catch (const SyntaxFault&) {
      throw;
    } catch (const Fault& fault) {
      throw SyntaxFault(start, fault.cause(), fault.detail());
    }
    throw SyntaxFault(start, fmt::format("unknown name `{}`", word),
                      scanner_.peek() == '-' && word.size() == 3
                          ? fmt::format("segment names are in capitals: {}", ascii_upper(word))
                          : fmt::format("for text, write \"{}\"", word));
  }

  Expression secret() {
    const std::vector<Expression> arguments = sequence(")");
    if (arguments.size() != 1 || arguments[0].constant() == nullptr) {
      throw Fault("secret() takes one name in quotes");
    }
    return Expression::of(names_.secret(arguments[0].constant()->text()), true);
  }

  Expression call(std::size_t start, const std::string& name) {
    using enum Function::Takes;
    const Function& function = function_named(name);
    const bool outer = std::exchange(itemwise_, function.takes == kTests || (itemwise_ && function.takes != kLists));
    const std::vector<Expression> arguments = sequence(")", function.takes == kLists || function.takes == kAnything);
    itemwise_ = outer;
    if (function.takes == kLists || function.takes == kTests) {
      return function.bind(arguments);
    }
    if (function.takes != kAnything) {
      std::ranges::for_each(arguments, [&](const Expression& argument) { single(start, argument); });
    }
    return itemwise_ && !arguments.empty() ? function.bind_itemwise(arguments) : function.bind(arguments);
  }

  Scanner& scanner_;
  const Names& names_;
  int depth_ = 0;
  int operators_ = 0;
  int paths_ = 0;
  /// Inside any(), all() and each(), operators and functions apply to each item of a list.
  bool itemwise_ = false;
};

void require_end(Scanner& scanner) {
  scanner.skip_space();
  if (!scanner.rest().empty()) {
    fail_at_leftover(scanner, "unexpected text");
  }
}

}  // namespace

Expression compile_expression(std::string_view text, const Names& names) {
  Scanner scanner(text);
  Parser parser(scanner, names);
  Expression expression = parser.expression();
  require_end(scanner);
  return expression;
}

PathPtr compile_path(std::string_view text, const Names& names) {
  Scanner scanner(text);
  Parser parser(scanner, names);
  PathPtr path = parser.required_path();
  require_end(scanner);
  return path;
}

Expression compile_embedded(Scanner& scanner, const Names& names) {
  Parser parser(scanner, names);
  Expression expression = parser.expression();
  parser.close("}");
  return expression;
}

PathPtr compile_embedded_path(Scanner& scanner, const Names& names) {
  Parser parser(scanner, names);
  PathPtr path = parser.required_path();
  parser.close("}");
  return path;
}

}  // namespace levity
