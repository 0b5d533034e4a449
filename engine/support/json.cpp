#include "engine/support/json.hpp"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace levity {

void append_json_string(std::string& out, std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; })) {
    out += boost::json::serialize(boost::json::string_view(text));
    return;
  }
  out += '"';
  out += text;
  out += '"';
}

std::string json_string(std::string_view text) {
  std::string json;
  append_json_string(json, text);
  return json;
}

std::string to_json(const TextPairs& pairs) {
  std::string json = "{";
  for (const auto& [name, text] : pairs) {
    json += json.size() > 1 ? "," : "";
    json += json_string(name) + ':' + json_string(text);
  }
  return json += '}';
}

TextPairs pairs_from_json(std::string_view json) {
  boost::json::parse_options options;
  options.allow_invalid_utf8 = true;
  const boost::json::value object = boost::json::parse(json, {}, options);
  TextPairs pairs;
  for (const auto& member : object.as_object()) {
    pairs.emplace_back(member.key(), std::string_view(member.value().as_string()));
  }
  return pairs;
}

}  // namespace levity
