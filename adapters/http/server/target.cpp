#include "adapters/http/server/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "adapters/http/server/request.hpp"
#include "engine/support/charset.hpp"
#include "engine/support/text.hpp"

namespace levity::http::server {
namespace {

constexpr auto kNowhere = std::string_view::npos;

/// `plus` is what a `+` stands for.
std::string decode(std::string_view text, char plus) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      decoded += text[at] == '+' ? plus : text[at];
      continue;
    }
    const std::optional<std::string> byte = from_hex(text.substr(at + 1, 2));
    if (!byte || byte->size() != 1) {
      throw Refusal(kBadRequest, "a `%` in the URL is not followed by two hexadecimal digits");
    }
    decoded += *byte;
    at += 2;
  }
  if (!is_utf8(decoded) || decoded.find('\0') != kNowhere) {
    throw Refusal(kBadRequest, "the URL is not UTF-8 text once it is decoded");
  }
  return decoded;
}

/// A client that takes us for a proxy sends the whole URL.
std::string_view without_origin(std::string_view text) {
  if (text.starts_with('/')) {
    return text;
  }
  const std::size_t scheme_end = text.find("://");
  const std::string scheme = ascii_lower(text.substr(0, scheme_end));
  if (scheme_end == kNowhere || (scheme != "http" && scheme != "https")) {
    throw Refusal(kBadRequest, "the request's path does not start with `/`");
  }
  return text.substr(std::min(text.find_first_of("/?", scheme_end + 3), text.size()));
}

void for_each_segment(std::string_view path, FunctionRef<void(std::string_view)> visit) {
  path.remove_suffix(path.ends_with('/') ? 1 : 0);
  if (!path.empty()) {
    for_each_piece(path.substr(1), '/', visit);
  }
}

/// A channel may pass the path on, to where these would lead out of it.
void refuse_dots(std::string_view segment) {
  if (segment == "." || segment == "..") {
    throw Refusal(kBadRequest, "the path has `.` or `..` in it");
  }
}

TextPairs parse_query(std::string_view text) {
  TextPairs query;
  std::size_t count = 0;
  for_each_piece(text, '&', [&](std::string_view piece) {
    if (piece.empty()) {
      return;
    }
    if (++count > Target::kMostInQuery) {
      throw Refusal(kBadRequest, fmt::format("the query has more than {} parameters", Target::kMostInQuery));
    }
    const std::size_t mark = piece.find('=');
    add_joined(query, decode(piece.substr(0, mark), ' '), mark == kNowhere ? "" : decode(piece.substr(mark + 1), ' '),
               ",");
  });
  return query;
}

}  // namespace

Target Target::parse(std::string_view text) {
  text = without_origin(text);
  const std::size_t mark = text.find('?');
  const std::string_view path = text.substr(0, mark);
  Target target{path.empty() ? "/" : decode(path, '+'), {}, {}};
  for_each_piece(target.path, '/', [](std::string_view segment) { refuse_dots(segment); });
  for_each_segment(path, [&](std::string_view segment) { target.segments.push_back(decode(segment, '+')); });
  if (mark != kNowhere) {
    target.query = parse_query(text.substr(mark + 1));
  }
  return target;
}

PathPattern::PathPattern(std::string text) : text_(std::move(text)) {
  if (!text_.starts_with('/')) {
    throw Fault("a path starts with `/`", "such as /patients, /patients/{mrn} or /files/*");
  }
  if (text_.find_first_of("?#") != kNowhere) {
    throw Fault("a path has no query", "steps read that as meta.query.NAME");
  }
  for_each_segment(text_, [this](std::string_view segment) { add(segment); });
}

void PathPattern::add(std::string_view text) {
  if (!segments_.empty() && segments_.back().kind == Kind::kRest) {
    throw Fault("`*` can only end a path", "for one segment, write a parameter such as {id}");
  }
  if (text.find_first_of("{}*") == kNowhere) {
    refuse_dots(text);
    segments_.push_back({Kind::kWord, decode(text, '+')});
    return;
  }
  const bool braced = text.size() > 2 && text.starts_with('{') && text.ends_with('}');
  const std::string name(braced ? text.substr(1, text.size() - 2) : kRest);
  if (text != "*" && !(braced && std::ranges::all_of(name, is_word))) {
    throw Fault("a parameter or `*` takes a whole segment, and a name has only letters, digits and `_`",
                "such as /patients/{mrn} or /files/*");
  }
  if (std::ranges::any_of(segments_,
                          [&](const Segment& each) { return each.kind != Kind::kWord && each.text == name; })) {
    throw Fault(fmt::format("the path has the parameter `{}` twice", name), braced ? "" : "`*` has that name");
  }
  segments_.push_back({braced ? Kind::kParameter : Kind::kRest, name});
}

std::optional<TextPairs> PathPattern::match(const Target& target) const {
  TextPairs parameters;
  auto given = target.segments.begin();
  for (const Segment& segment : segments_) {
    if (segment.kind == Kind::kRest) {
      parameters.emplace_back(segment.text, fmt::to_string(fmt::join(given, target.segments.end(), "/")));
      return parameters;
    }
    if (given == target.segments.end() || (segment.kind == Kind::kWord ? *given != segment.text : given->empty())) {
      return std::nullopt;
    }
    if (segment.kind == Kind::kParameter) {
      parameters.emplace_back(segment.text, *given);
    }
    ++given;
  }
  return given == target.segments.end() ? std::optional(std::move(parameters)) : std::nullopt;
}

bool PathPattern::more_specific_than(const PathPattern& other) const {
  return std::ranges::lexicographical_compare(segments_, other.segments_, {}, &Segment::kind, &Segment::kind);
}

std::string PathPattern::shape() const {
  std::string shape;
  for (const Segment& segment : segments_) {
    const std::string_view any = segment.kind == Kind::kRest ? "*" : "{}";
    shape.append("/").append(segment.kind == Kind::kWord ? segment.text : any);
  }
  return shape.empty() ? "/" : shape;
}

}  // namespace levity::http::server
