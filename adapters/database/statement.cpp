#include "adapters/database/statement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "engine/fault.hpp"
#include "engine/support/pattern.hpp"
#include "engine/support/text.hpp"

namespace levity::database {
namespace {

constexpr auto kNowhere = std::string_view::npos;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool is_name_character(char c) { return is_word(c) || static_cast<unsigned char>(c) > 0x7F; }

class Compiler {
 public:
  Compiler(std::string_view text, Dialect dialect) : rest_(text), dialect_(dialect) {}

  std::vector<StatementPtr> run() {
    while (!rest_.empty()) {
      step();
    }
    finish();
    return std::move(statements_);
  }

 private:
  void step() {
    if (const std::size_t comment = comment_length(); comment > 0) {
      copy(comment);
    } else if (const std::size_t quoted = quoted_length(); quoted > 0) {
      copy(quoted);
    } else if (rest_.starts_with("::")) {
      copy(2);
    } else if (at_parameter()) {
      parameter();
    } else if (at_placeholder()) {
      throw Fault("a parameter is written as `:name`");
    } else if (is_name_character(rest_.front())) {
      word();
    } else if (rest_.front() == ';' && dialect_ != Dialect::kOdbc && !is_block_) {
      rest_.remove_prefix(1);
      finish();
    } else {
      copy(1);
    }
  }

  char at(std::size_t index) const { return index < rest_.size() ? rest_[index] : '\0'; }

  void copy(std::size_t length) {
    current_.sql += rest_.substr(0, length);
    rest_.remove_prefix(length);
  }

  std::size_t name_end(std::size_t from) const {
    while (is_name_character(at(from))) {
      ++from;
    }
    return from;
  }

  std::size_t comment_length() const {
    const bool mariadb = dialect_ == Dialect::kMariadb;
    const bool dashes = rest_.starts_with("--") && (!mariadb || static_cast<unsigned char>(at(2)) <= ' ');
    if (dashes || (mariadb && at(0) == '#')) {
      return std::min(rest_.find('\n'), rest_.size());
    }
    if (!rest_.starts_with("/*")) {
      return 0;
    }
    std::size_t end = 2;
    for (int depth = 1; depth > 0;) {
      if (end >= rest_.size()) {
        throw Fault("a comment in the SQL is not closed");
      }
      const bool opens = dialect_ == Dialect::kPostgresql && rest_.substr(end, 2) == "/*";
      const bool closes = rest_.substr(end, 2) == "*/";
      depth += static_cast<int>(opens) - static_cast<int>(closes);
      end += opens || closes ? 2 : 1;
    }
    return end;
  }

  std::size_t quoted_length() const {
    const bool postgresql = dialect_ == Dialect::kPostgresql;
    const char first = at(0);
    if (first == '\'' || first == '"') {
      return closed_by(first, 1, dialect_ == Dialect::kMariadb);
    }
    if (postgresql && (first == 'E' || first == 'e') && at(1) == '\'') {
      return closed_by('\'', 2, true);
    }
    if (first == '`' && !postgresql) {
      return closed_by('`', 1, false);
    }
    if (first == '[' && dialect_ == Dialect::kSqlite) {
      return closed_by(']', 1, false);
    }
    return postgresql && first == '$' && !is_digit(at(1)) ? dollar_quoted_length() : 0;
  }

  std::size_t closed_by(char mark, std::size_t from, bool backslash_escapes) const {
    for (std::size_t i = from; i < rest_.size(); ++i) {
      if ((backslash_escapes && at(i) == '\\') || (at(i) == mark && at(i + 1) == mark)) {
        ++i;
      } else if (at(i) == mark) {
        return i + 1;
      }
    }
    throw Fault("a quote in the SQL is not closed");
  }

  std::size_t dollar_quoted_length() const {
    const std::string_view tag = rest_.substr(0, name_end(1) + 1);
    if (tag.size() < 2 || !tag.ends_with('$')) {
      return 0;
    }
    const std::size_t end = rest_.find(tag, tag.size());
    if (end == kNowhere) {
      throw Fault("a quote in the SQL is not closed");
    }
    return end + tag.size();
  }

  /// A colon right after a name is a slice or a label, as in `list[low:high]`.
  bool at_parameter() const {
    return at(0) == ':' && (is_letter(at(1)) || at(1) == '_') &&
           (current_.sql.empty() || !is_name_character(current_.sql.back()));
  }

  /// To PostgreSQL a question mark is an operator.
  bool at_placeholder() const {
    return dialect_ == Dialect::kPostgresql ? at(0) == '$' && is_digit(at(1)) : at(0) == '?';
  }

  void parameter() {
    const std::size_t end = name_end(1);
    current_.names.emplace_back(rest_.substr(1, end - 1));
    current_.sql += dialect_ == Dialect::kPostgresql ? fmt::format("${}", current_.names.size()) : "?";
    rest_.remove_prefix(end);
  }

  void word() {
    std::size_t end = name_end(0);
    while (at(end) == '$') {
      end = name_end(end + 1);
    }
    if (current_.verb.empty()) {
      current_.verb = ascii_lower(rest_.substr(0, end));
      check_verb();
    }
    copy(end);
  }

  void check_verb() {
    static const Pattern opens_transaction(R"((?i)^begin\s*(;|$|tran|work|deferred|immediate|exclusive|isolation))");
    const bool begins = current_.verb == "begin";
    if (is_one_of(current_.verb, {"commit", "rollback", "start", "end", "abort"}) ||
        (begins && opens_transaction.found_in(rest_))) {
      throw Fault("the SQL cannot begin or end a transaction", "leave that out: the statements run in one already");
    }
    is_block_ = begins;
  }

  void finish() {
    Statement done = std::exchange(current_, {});
    if (!done.verb.empty()) {
      done.sql = std::string(trim(done.sql));
      statements_.push_back(std::make_shared<const Statement>(std::move(done)));
    }
  }

  std::string_view rest_;
  Dialect dialect_;
  Statement current_;
  /// It is `begin ... end`, whose semicolons are its own.
  bool is_block_ = false;
  std::vector<StatementPtr> statements_;
};

}  // namespace

bool Statement::changes_rows() const { return is_one_of(verb, {"insert", "update", "delete", "merge", "replace"}); }

bool Statement::is_plain() const { return changes_rows() || is_one_of(verb, {"select", "with", "set"}); }

std::vector<StatementPtr> compile(std::string_view text, Dialect dialect) {
  if (text.find('\0') != kNowhere) {
    throw Fault("the SQL holds a NUL character");
  }
  std::vector<StatementPtr> statements = Compiler(text, dialect).run();
  if (statements.empty()) {
    throw Fault("there is no statement");
  }
  return statements;
}

}  // namespace levity::database
