#include "channels/config/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "engine/support/charset.hpp"
#include "engine/support/text.hpp"

namespace levity::config {
namespace {

constexpr std::size_t kDeepest = 100;
constexpr std::size_t kMostNodes = 1'000'000;
constexpr const char* kQuoteIt = "put the value in single quotes";

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n'; }

std::size_t size_of(const Node& node) {
  std::size_t size = 1 + node.text.size() / sizeof(Node) + node.keys.size();
  for (const Node& item : node.items) {
    size += size_of(item);
  }
  return size;
}

class Builder final : public YAML::EventHandler {
 public:
  Builder(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics)
      : file_(file), text_(file->text), diagnostics_(diagnostics) {}

  Node finish() {
    for (const auto& [id, anchor] : anchors_) {
      if (!anchor.used && anchor.node.kind == Node::Kind::kScalar) {
        diagnostics_.add({anchor.place, "YAML takes `&` here for an anchor, which nothing uses", kQuoteIt});
      }
    }
    return std::move(root_);
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override { ended_ = true; }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Node node{.place = content_place(mark), .blank = true};
    // For a value that was left out, the mark is that of whatever comes next, which may be a key.
    const std::string_view rest = text_.substr(node.place.offset);
    for (const std::string_view word : {"null", "Null", "NULL", "~"}) {
      const std::string_view after = rest.substr(std::min(word.size(), rest.size()));
      if (rest.starts_with(word) && (awaits_key() || after.empty() || after.find_first_of(" \t\n,]}") == 0)) {
        node = {.place = node.place, .text = std::string(word), .unquoted = true};
      }
    }
    if (node.blank && !open_.empty() && open_.back().node.is_map() && !awaits_key()) {
      node.place = open_.back().node.keys.back().place;
      check_left_out(open_.back().node.keys.back());
    }
    add(std::move(node), mark, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw YAML::ParserException(mark, "an alias refers to something that contains it");
    }
    found->second.used = true;
    nodes_ += size_of(found->second.node);
    add(found->second.node, mark, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node{.place = content_place(mark), .text = value, .unquoted = tag == "?"};
    refuse_tag(node.place);
    if (tag == "?") {
      check_comment(end_of(node));
    }
    check_quotes(node);
    add(std::move(node), mark, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::kList, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::kMap, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::Mark mark;
    YAML::anchor_t anchor;
  };
  struct Anchor {
    Node node;
    Place place;
    bool used = false;
  };

  Place place_at(std::size_t offset) const { return {file_, std::min(offset, text_.size())}; }
  char at(std::size_t offset) const { return offset < text_.size() ? text_[offset] : '\n'; }
  std::size_t past_spaces(std::size_t offset) const {
    return std::min(text_.find_first_not_of(" \t", offset), text_.size());
  }
  bool awaits_key() const {
    return !open_.empty() && open_.back().node.is_map() &&
           open_.back().node.keys.size() == open_.back().node.items.size();
  }

  /// Past the node's anchor.
  Place content_place(const YAML::Mark& mark) const {
    const auto offset = static_cast<std::size_t>(mark.pos);
    return place_at(at(offset) == '&' ? past_spaces(text_.find_first_of(" \t\n", offset)) : offset);
  }

  static std::size_t end_of(const Node& scalar) {
    return scalar.text.empty() ? scalar.place.offset : scalar.place_of(scalar.text.size() - 1).offset + 1;
  }

  void refuse_tag(const Place& place) {
    if (at(place.offset) == '!') {
      diagnostics_.add({place, "YAML takes `!` here for a tag, and would drop it",
                        "in a condition, write `not`; otherwise put the value in single quotes"});
    }
  }

  /// yaml-cpp lets an open quote swallow the rest of the file, and writes \_ and \N as bytes that are not UTF-8.
  void check_quotes(const Node& scalar) {
    const char quote = at(scalar.place.offset);
    if (quote != '"' && quote != '\'') {
      return;
    }
    std::size_t next = scalar.place.offset + 1;
    const auto starts_escape = [&] {
      return quote == '"' ? at(next) == '\\' : at(next) == quote && at(next + 1) == quote;
    };
    while (next < text_.size() && (at(next) != quote || starts_escape())) {
      next += starts_escape() ? 2 : 1;
    }
    if (next >= text_.size()) {
      diagnostics_.add({scalar.place, "this quote is never closed"});
    } else if (!is_utf8(scalar.text)) {
      diagnostics_.add({scalar.place, "in double quotes, YAML takes a backslash for its own escape", kQuoteIt});
    }
  }

  void check_comment(std::size_t end) {
    if (const std::size_t mark = past_spaces(end); mark > end && at(mark) == '#' && !is_space(at(mark + 1))) {
      diagnostics_.add({place_at(mark), "YAML takes `#` here for a comment, and would cut the value short",
                        "put the value in single quotes; for a comment, put a space after `#`"});
    }
  }

  void check_left_out(const Node& key) {
    const std::size_t colon = std::min(text_.find_first_not_of(" \t\"'", end_of(key)), text_.size());
    if (at(colon) == ':') {
      check_comment(colon + 1);
    } else {
      diagnostics_.add({key.place, "YAML takes this for a key without a value",
                        "if it is part of the value before it, put that in single quotes"});
    }
  }

  void open(Node::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    if (open_.size() == kDeepest) {
      throw YAML::ParserException(mark, "it is nested more than 100 deep");
    }
    if (tag != "?" && !tag.empty()) {
      refuse_tag(content_place(mark));
    }
    open_.push_back({{kind, content_place(mark)}, mark, anchor});
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    add(closed.node.is_map() ? merged(std::move(closed.node)) : std::move(closed.node), closed.mark, closed.anchor);
  }

  /// With duplicate keys reported, and `<<` replaced by what it brings.
  Node merged(Node written) {
    Node map{Node::Kind::kMap, written.place};
    std::set<std::string> own;
    for (const Node& key : written.keys) {
      if (key.kind != Node::Kind::kScalar) {
        diagnostics_.add({key.place, "a key must be plain text", kQuoteIt});
      } else if (!own.insert(key.text).second) {
        diagnostics_.add({key.place, fmt::format("duplicate key `{}`", key.text),
                          "remove one; a second step starts with its own `-`"});
      }
    }
    for (std::size_t i = 0; i < written.keys.size(); ++i) {
      if (written.keys[i].text != "<<") {
        map.keys.push_back(std::move(written.keys[i]));
        map.items.push_back(std::move(written.items[i]));
        continue;
      }
      for (const Node& source : written.items[i].is_list() ? written.items[i].items : std::vector{written.items[i]}) {
        merge(source, own, map);
      }
    }
    return map;
  }

  void merge(const Node& source, std::set<std::string>& taken, Node& map) {
    if (!source.is_map()) {
      diagnostics_.add({source.place, "`<<` takes a map, or a list of maps"});
    }
    for (std::size_t i = 0; i < source.keys.size(); ++i) {
      if (taken.insert(source.keys[i].text).second) {
        map.keys.push_back(source.keys[i]);
        map.items.push_back(source.items[i]);
      }
    }
  }

  void add(Node node, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (++nodes_ > kMostNodes) {
      throw YAML::ParserException(mark, "it has more than 1000000 values, with its aliases written out");
    }
    if (anchor != YAML::NullAnchor) {
      anchors_[anchor] = {node, place_at(static_cast<std::size_t>(mark.pos))};
    }
    if (!open_.empty()) {
      (awaits_key() ? open_.back().node.keys : open_.back().node.items).push_back(std::move(node));
    } else if (!ended_ || root_.blank) {
      root_ = std::move(node);
    } else if (!node.blank) {
      throw YAML::ParserException(mark, "a file holds one document, and here a second begins");
    }
  }

  std::shared_ptr<const SourceFile> file_;
  std::string_view text_;
  Diagnostics& diagnostics_;
  Node root_{.place = {file_}, .blank = true};
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Anchor> anchors_;
  std::size_t nodes_ = 0;
  bool ended_ = false;
};

std::string likely_fix(std::string_view line) {
  if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
    return "indent with spaces, not tabs";
  }
  const std::string_view value = line.substr(std::min(line.find(": "), line.size()));
  if (value.find_first_of("${[\"'*@%`|>") != std::string_view::npos || value.find(':', 1) != std::string_view::npos) {
    return "quote the value: put it in single quotes if it holds `: `, starts with punctuation, or has `${` or `[` "
           "inside brackets";
  }
  return "check the indentation, and quote any value that holds `: `";
}

}  // namespace

const Node* Node::find_key(std::string_view key) const {
  const auto found = std::ranges::find(keys, key, &Node::text);
  return found == keys.end() ? nullptr : &*found;
}

const Node* Node::find(std::string_view key) const {
  const Node* found = find_key(key);
  return found == nullptr ? nullptr : &items[static_cast<std::size_t>(found - keys.data())];
}

Place Node::place_of(std::size_t offset) const {
  // Whatever the scalar's style, its visible characters stand in the file in the same order.
  const std::string& source = place.file->text;
  const char style = place.offset < source.size() ? source[place.offset] : ' ';
  std::size_t next = style == '|' || style == '>' ? source.find('\n', place.offset)
                                                  : place.offset + (style == '"' || style == '\'' ? 1 : 0);
  for (std::size_t i = 0; i < text.size() && next != std::string::npos; ++i) {
    if (is_space(text[i])) {
      continue;
    }
    next = source.find(text[i], next);
    if (i >= offset || next == std::string::npos) {
      break;
    }
    ++next;
  }
  return next == std::string::npos ? place : Place{place.file, next};
}

std::optional<Node> parse_yaml(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics) {
  std::istringstream stream(file->text);
  Builder builder(file, diagnostics);
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(builder);) {
    }
    return builder.finish();
  } catch (const YAML::Exception& error) {
    const Place place{file, std::min(static_cast<std::size_t>(std::max(error.mark.pos, 0)), file->text.size())};
    diagnostics.add({place, "not valid YAML: " + error.msg, likely_fix(place.line_text())});
    return std::nullopt;
  }
}

}  // namespace levity::config
