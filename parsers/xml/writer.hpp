#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "parsers/xml/markup.hpp"

namespace levity::xml {

/// Writes a new document in UTF-8. Names are taken as they are. Throws Fault for text that XML cannot hold.
class Writer {
 public:
  /// With no `indent`, there is no white space between elements.
  explicit Writer(std::size_t indent) : indent_(indent) {}

  void open(std::string_view name) {
    const bool verbatim = !open_.empty() && open_.back().verbatim;
    start_content();
    new_line(verbatim);
    text_.append("<").append(name);
    open_.push_back({std::string(name), verbatim});
    in_tag_ = true;
  }

  /// Right after `open`.
  void attribute(std::string_view name, std::string_view value) { text_ += spell_attribute(name, value); }

  /// From here on nothing inside the element is indented, even if the text is empty.
  void text(std::string_view content) {
    open_.back().verbatim = true;
    if (!content.empty()) {
      start_content();
      text_ += escaped(content, Place::kText);
    }
  }

  void close() {
    const Element element = std::move(open_.back());
    open_.pop_back();
    if (std::exchange(in_tag_, false)) {
      text_ += "/>";
      return;
    }
    new_line(element.verbatim);
    text_.append("</").append(element.name).append(">");
  }

  std::string finish() { return std::move(text_); }

 private:
  struct Element {
    std::string name;
    bool verbatim = false;
  };

  void start_content() { text_ += std::exchange(in_tag_, false) ? ">" : ""; }

  void new_line(bool verbatim) {
    if (indent_ > 0 && !verbatim) {
      text_.append("\n").append(indent_ * open_.size(), ' ');
    }
  }

  std::size_t indent_;
  std::string text_ = R"(<?xml version="1.0" encoding="UTF-8"?>)";
  std::vector<Element> open_;
  bool in_tag_ = false;
};

}  // namespace levity::xml
