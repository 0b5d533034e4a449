#include "engine/values/value.hpp"

#include "engine/fault.hpp"
#include "engine/support/charset.hpp"
#include "engine/support/json.hpp"
#include "engine/support/text.hpp"

namespace levity {

bool Value::empty() const {
  if (const auto* text = as<Text>()) {
    return text->text.empty();
  }
  if (const auto* list = as<List>()) {
    return list->empty();
  }
  return is<Missing>() || is<Null>();
}

std::string Value::bytes() const {
  if (const auto* text = as<Text>()) {
    return text->text;
  }
  if (const auto* number = as<Decimal>()) {
    return number->text();
  }
  if (const auto* time = as<Timestamp>()) {
    return time->text();
  }
  if (const auto* truth = as<bool>()) {
    return *truth ? "true" : "false";
  }
  if (const auto* binary = as<Binary>()) {
    return binary->bytes;
  }
  if (is<List>()) {
    throw Fault("a list stands where one value is needed; use join(), any() or `in`");
  }
  if (is<Object>()) {
    throw Fault("an object stands where one value is needed; name one of its members");
  }
  return {};
}

std::string Value::text() const {
  if (const auto* binary = as<Binary>(); binary != nullptr && !is_utf8(binary->bytes)) {
    throw Fault("bytes that are not UTF-8 stand where text is needed; use base64(), hex() or decode()");
  }
  return bytes();
}

bool Value::truth() const {
  if (const auto* truth = as<bool>()) {
    return *truth;
  }
  const std::string spelled = bytes();
  return !spelled.empty() && spelled != "false";
}

Decimal Value::number() const {
  if (const auto* number = as<Decimal>()) {
    return *number;
  }
  auto parsed = Decimal::parse(text());
  if (!parsed) {
    throw Fault("not a number", quote(text()));
  }
  return std::move(*parsed);
}

std::int64_t Value::integer() const {
  const auto whole = number().whole();
  if (!whole) {
    throw Fault("not a whole number", quote(text()));
  }
  return *whole;
}

Value::List Value::items() const {
  if (const auto* list = as<List>()) {
    return *list;
  }
  return empty() ? List() : List{*this};
}

bool Value::equals(const Value& other) const {
  if (is<Text>() && other.is<Text>()) {
    return as<Text>()->text == other.as<Text>()->text;
  }
  if (is<Decimal>() && other.is<Decimal>()) {
    return *as<Decimal>() == *other.as<Decimal>();
  }
  if (is<Timestamp>() && other.is<Timestamp>()) {
    return as<Timestamp>()->compare(*other.as<Timestamp>()) == 0;
  }
  return bytes() == other.bytes() && is<Null>() == other.is<Null>();
}

std::size_t Value::footprint() const {
  std::size_t size = sizeof(Value);
  if (const auto* text = as<Text>()) {
    size += text->text.size() + text->notation.size();
  } else if (const auto* binary = as<Binary>()) {
    size += binary->bytes.size();
  } else if (is<List>() || is<Object>()) {
    for (const Value& item : is<List>() ? *as<List>() : as<Object>()->values) {
      size += item.footprint();
    }
  }
  return size;
}

void Value::append_json(std::string& out) const {
  if (const auto* list = as<List>()) {
    out += '[';
    for (const Value& item : *list) {
      out += &item == list->data() ? "" : ",";
      item.append_json(out);
    }
    out += ']';
  } else if (const auto* object = as<Object>()) {
    out += '{';
    for (std::size_t i = 0; i < object->names.size(); ++i) {
      out += i == 0 ? "" : ",";
      append_json_string(out, object->names[i]);
      object->values[i].append_json(out += ':');
    }
    out += '}';
  } else if (is<Null>()) {
    out += "null";
  } else if (is<bool>() || is<Decimal>()) {
    out += text();
  } else {
    append_json_string(out, text());
  }
}

std::string Value::json() const {
  std::string json;
  append_json(json);
  return json;
}

}  // namespace levity
