#include "engine/expression/template.hpp"

#include <array>

#include "engine/expression/scanner.hpp"
#include "engine/support/pattern.hpp"
#include "engine/support/text.hpp"

namespace levity {
namespace {

/// Exponents and leading zeros are left out, because ids are spelled that way: `0E42`, `007`.
bool spells_type(std::string_view text) {
  static const Pattern typed(R"(^(true|false|null|-?(0|[1-9]\d*)(\.\d+)?)$)");
  return typed.found_in(text);
}

}  // namespace

struct Template::Block {
  /// One of these two.
  PathPtr loop;
  std::optional<Expression> condition;
  Parts body;
  Parts otherwise;
};

class Template::Compiler {
 public:
  Compiler(std::string_view text, const Names& names) : scanner_(text), names_(names) {}

  Parts all() {
    Parts parts = sequence(0);
    if (tag_ != Tag::kNone) {
      throw SyntaxFault(tag_start_, "no `${for ...}` or `${if ...}` is open here", "");
    }
    return parts;
  }

  /// Appends the parts with each block replaced by its body.
  static void flatten(const Parts& parts, Parts& flat) {
    for (const Part& part : parts) {
      open_part(flat).literal += part.literal;
      flat.back().expression = part.expression;
      if (part.block) {
        flatten(part.block->body, flat);
      }
    }
  }

  bool saw_block = false;

 private:
  enum class Tag : std::uint8_t { kNone, kFor, kIf, kElseIf, kElse, kEnd };

  static Part& open_part(Parts& parts) {
    return parts.empty() || parts.back().expression || parts.back().block ? parts.emplace_back() : parts.back();
  }

  /// Up to the end of the text, or past a tag that continues or ends a block.
  Parts sequence(int depth) {
    Parts parts(1);
    while (!scanner_.rest().empty()) {
      Part& part = open_part(parts);
      if (scanner_.take("$${")) {
        part.literal += "${";
      } else if (!scanner_.take("${")) {
        part.literal += scanner_.peek();
        scanner_.advance(1);
      } else if (take_tag(part.literal)) {
        if (tag_ != Tag::kFor && tag_ != Tag::kIf) {
          return parts;
        }
        part.block = block(depth + 1);
      } else if (Expression expression = compile_embedded(scanner_, names_); expression.configured()) {
        part.literal += expression.constant()->text();
      } else {
        part.expression = std::move(expression);
      }
    }
    tag_ = Tag::kNone;
    return parts;
  }

  /// `if(` is the function, so the tag needs a space.
  Tag take_keywords() {
    scanner_.skip_space();
    if (scanner_.take("for ")) {
      return Tag::kFor;
    }
    if (scanner_.take("if ")) {
      return Tag::kIf;
    }
    if (scanner_.take_keyword("else")) {
      return scanner_.take_keyword("if") ? Tag::kElseIf : Tag::kElse;
    }
    return scanner_.take_keyword("end") ? Tag::kEnd : Tag::kNone;
  }

  /// A tag that has a line to itself takes the line away with it.
  bool take_tag(std::string& before) {
    tag_start_ = scanner_.position() - 2;
    const std::string_view earlier = scanner_.since(0).substr(0, tag_start_);
    tag_ = take_keywords();
    if (tag_ == Tag::kNone) {
      return false;
    }
    opened_ = {};
    if (tag_ == Tag::kFor) {
      opened_.loop = compile_embedded_path(scanner_, names_);
      opened_.loop->check(Path::Use::kSelect);
    } else if (tag_ == Tag::kIf || tag_ == Tag::kElseIf) {
      opened_.condition = compile_embedded(scanner_, names_);
    } else {
      scanner_.expect("}");
    }
    const std::string_view left = earlier.substr(earlier.rfind('\n') + 1);
    const std::size_t line_end = scanner_.rest().find('\n');
    if (line_end != std::string_view::npos && trim(left).empty() && trim(scanner_.rest().substr(0, line_end)).empty()) {
      before.resize(before.size() - left.size());
      scanner_.advance(line_end + 1);
    }
    return true;
  }

  std::shared_ptr<const Block> block(int depth) {
    constexpr int kDeepest = 100;
    const std::size_t start = tag_start_;
    if (depth > kDeepest) {
      throw SyntaxFault(start, "blocks are nested more than 100 deep", "");
    }
    saw_block = true;
    const auto block = std::make_shared<Block>(opened_);
    block->body = sequence(depth);
    if (tag_ == Tag::kElseIf) {
      block->otherwise.push_back({.literal = "", .block = this->block(depth + 1)});
    } else if (tag_ == Tag::kElse) {
      block->otherwise = sequence(depth);
    }
    if (tag_ != Tag::kEnd) {
      throw SyntaxFault(start, "this block is never closed", "close it with `${end}`");
    }
    return block;
  }

  Scanner scanner_;
  const Names& names_;
  /// The last tag that was taken.
  Tag tag_ = Tag::kNone;
  std::size_t tag_start_ = 0;
  Block opened_;
};

/// Writes blocks out. Literals that come to stand side by side are joined, so that a format sees what is beside each
/// value.
class Template::Expansion {
 public:
  explicit Expansion(const Context& context) : context_(context) {}

  void add(const Parts& parts) {
    for (const Part& part : parts) {
      if (filled_.back().second) {
        filled_.emplace_back();
      }
      filled_.back().first += part.literal;
      if (part.expression) {
        filled_.back().second = (*part.expression)(context_);
      } else if (part.block) {
        add(*part.block);
      }
    }
  }

  std::vector<Piece> take() {
    std::vector<Piece> pieces;
    for (auto& [literal, value] : filled_) {
      if (pieces.empty() || !literal.empty() || value) {
        pieces.push_back({literal, std::move(value)});
      }
    }
    return pieces;
  }

 private:
  void add(const Block& block) {
    if (block.condition) {
      add(block.condition->test(context_) ? block.body : block.otherwise);
      return;
    }
    bool any = false;
    loop(*block.loop, context_, {}, [&] {
      any = true;
      add(block.body);
    });
    if (!any) {
      add(block.otherwise);
    }
  }

  const Context& context_;
  std::vector<std::pair<std::string, std::optional<Value>>> filled_{1};
};

Template::Template(std::string_view text, const Names& names, bool unquoted)
    : source_(text), typed_(unquoted && spells_type(text)) {
  Compiler compiler(text, names);
  parts_ = compiler.all();
  if (compiler.saw_block) {
    Compiler::flatten(parts_, flat_);
  }
}

Template Template::literal(std::string text) {
  Template result;
  result.source_ = text;
  result.parts_.front().literal = std::move(text);
  return result;
}

Template Template::structure(Expression expression) {
  Template result;
  result.parts_.front().expression = std::move(expression);
  result.structure_ = true;
  return result;
}

const std::string* Template::constant() const {
  return parts_.front().expression || !flat_.empty() ? nullptr : &prefix();
}

void Template::fill(const Context& context, FunctionRef<void(Pieces)> use) const {
  if (!flat_.empty()) {
    Expansion expansion(context);
    expansion.add(parts_);
    use(expansion.take());
    return;
  }
  const auto piece = [&](const Part& part) {
    return Piece{part.literal, part.expression ? std::optional((*part.expression)(context)) : std::nullopt, typed_};
  };
  if (parts_.size() == 1) {
    use(std::array{piece(parts_.front())});
    return;
  }
  std::vector<Piece> pieces;
  pieces.reserve(parts_.size());
  for (const Part& part : parts_) {
    pieces.push_back(piece(part));
  }
  use(pieces);
}

std::vector<Piece> Template::outline() const {
  std::vector<Piece> pieces;
  for (const Part& part : flat_.empty() ? parts_ : flat_) {
    pieces.push_back({part.literal, part.expression ? std::optional(Value()) : std::nullopt});
  }
  return pieces;
}

Value Template::value(const Context& context) const {
  if (const Part& first = parts_.front(); parts_.size() == 1 && first.literal.empty() && first.expression) {
    return (*first.expression)(context);
  }
  Value value;
  fill(context, [&](Pieces pieces) { value = lone_value(pieces) != nullptr ? *lone_value(pieces) : text_of(pieces); });
  return value;
}

}  // namespace levity
