#include "adapters/database/field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "adapters/database/trouble.hpp"
#include "engine/support/base64.hpp"
#include "engine/support/pattern.hpp"
#include "engine/support/text.hpp"

namespace levity::database {
namespace {

/// In `2027-01-02T12:00:00+01:00`.
constexpr std::size_t kDateLength = 10;
constexpr std::size_t kSecondsLength = 19;
constexpr std::size_t kOffsetLength = 6;

Field field_of(const Timestamp& time, Dialect dialect, const Zone& zone) {
  std::string text = (dialect == Dialect::kSqlite ? time : time.in(zone)).iso();
  if (text.size() <= kDateLength || dialect == Dialect::kSqlite || dialect == Dialect::kPostgresql) {
    return {Field::Kind::kTime, std::move(text)};
  }
  text[kDateLength] = ' ';
  return {Field::Kind::kInstant, std::move(text)};
}

/// What is out of the ordinary, such as `infinity` or a year BC, stays as it is.
std::string iso_time(std::string text) {
  if (text.size() >= kSecondsLength && text[kDateLength] == ' ' && is_digit(text.back())) {
    text[kDateLength] = 'T';
    const std::size_t sign = text.find_first_of("+-", kSecondsLength);
    text += sign != std::string::npos && text.find(':', sign) == std::string::npos ? ":00" : "";
  }
  return text;
}

/// JSON has no `.5`, `007` or `NaN`.
std::string json_number(const std::string& text) {
  static const Pattern number(R"(^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?$)");
  if (number.found_in(text)) {
    return text;
  }
  const auto decimal = Decimal::parse(text);
  return decimal ? decimal->text() : json_string(text);
}

}  // namespace

Field Field::of(const Value& value, Dialect dialect, const Zone& zone) {
  if (value.is<Value::Null>()) {
    return {};
  }
  if (const auto* time = value.as<Timestamp>()) {
    return field_of(*time, dialect, zone);
  }
  if (value.is<Value::Object>()) {
    return {Kind::kJson, value.json()};
  }
  if (value.is<Value::Binary>()) {
    return {Kind::kBinary, value.bytes()};
  }
  if (value.is<bool>()) {
    return {Kind::kBoolean, value.text()};
  }
  return {value.is<Decimal>() ? Kind::kNumber : Kind::kText, value.text()};
}

void Field::append_json(std::string& out) const {
  switch (kind) {
    case Kind::kNull:
      out += "null";
      break;
    case Kind::kText:
      append_json_string(out, text);
      break;
    case Kind::kBinary:
      append_json_string(out, to_base64(text));
      break;
    case Kind::kBoolean:
    case Kind::kJson:
      out += text;
      break;
    case Kind::kNumber:
    case Kind::kFloat:
      out += json_number(text);
      break;
    case Kind::kTime:
    case Kind::kInstant:
      append_json_string(out, iso_time(text));
      break;
  }
}

std::string_view Field::without_offset() const {
  return std::string_view(text).substr(0, text.size() - (kind == Kind::kInstant ? kOffsetLength : 0));
}

Columns columns_named(std::size_t count, FunctionRef<std::string(std::size_t index)> name_at) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (std::size_t index = 0; index < count; ++index) {
    const std::string& name = names.emplace_back(name_at(index));
    if (!seen.insert(ascii_lower(name)).second) {
      throw SqlError(Trouble::kSchema, fmt::format("two columns are named {}; tell them apart with `as`", quote(name)));
    }
  }
  return std::make_shared<const std::vector<std::string>>(std::move(names));
}

const Field& Row::at(const std::string& column) const {
  const auto found = std::ranges::find(*columns, ascii_lower(column), ascii_lower);
  if (found == columns->end()) {
    throw SqlError(Trouble::kSchema,
                   fmt::format("the query gives no column `{}`; {}", column, suggest(column, *columns)));
  }
  return fields.at(found - columns->begin());
}

std::string Row::json() const {
  std::string out = "{";
  for (std::size_t i = 0; i < fields.size(); ++i) {
    out += i == 0 ? "" : ",";
    append_json_string(out, columns->at(i));
    fields[i].append_json(out += ':');
  }
  return out += '}';
}

std::size_t Row::footprint() const {
  std::size_t bytes = sizeof(Row);
  for (const Field& field : fields) {
    bytes += sizeof(Field) + field.text.size();
  }
  return bytes;
}

}  // namespace levity::database
