#pragma once

#include <array>
#include <memory_resource>
#include <string>
#include <string_view>

#include "engine/values/value.hpp"

namespace levity::data {

/// One value of a Tree. It lives as long as the tree, even if it is removed.
struct Node {
  /// Its JSON. Once something inside it is edited, only the first byte still holds.
  std::string_view text;
  /// What stands around it, up to the commas: white space, and before a member its name.
  std::string_view lead = {};
  std::string_view trail = {};
  std::string_view name = {};

  Node* parent = nullptr;
  Node* previous = nullptr;
  Node* next = nullptr;
  Node* first = nullptr;
  Node* last = nullptr;
  bool open = false;
  bool edited = false;
  bool removed = false;

  bool is_object() const { return text.front() == '{'; }
  bool is_array() const { return text.front() == '['; }
  bool is_null() const { return text.front() == 'n'; }
  /// The text of a scalar. Null has none.
  std::string scalar() const;
};

/// JSON text, indexed as far as it is used, with edits. What is not edited is written out as it came.
class Tree {
 public:
  static constexpr std::size_t kMostNodes = 10'000'000;

  /// All JSON given to a tree must be valid. This must also outlive it; the rest is copied.
  explicit Tree(std::string_view json);
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  Node& root() { return root_; }
  bool changed() const { return changed_; }
  std::size_t footprint() const { return sizeof(Tree) + nodes_ * sizeof(Node) + kept_; }

  /// Indexes an object's or array's children, and gives the first.
  Node* children(Node& node);
  /// The last of that name, as JavaScript takes it. With `loosely`, failing that, the first with `same_name`.
  Node* member(Node& object, std::string_view name, bool loosely = false);
  Value value(Node& node);

  void replace(Node& node, std::string_view json);
  /// Adds a member or an item before `before`, or at the end if that is nullptr.
  Node& insert(Node& parent, Node* before, std::string_view name, std::string_view json);
  void remove(Node& node);

  static void write(const Node& node, std::string& out);
  /// With the white space around it.
  std::string whole() const;

 private:
  Node& link(Node& parent, Node* before, const Node& content);
  std::string_view keep(std::string_view text);
  void mark_edited(Node* node);

  std::array<std::byte, 2048> first_block_;
  std::pmr::monotonic_buffer_resource arena_{first_block_.data(), first_block_.size()};
  Node root_;
  std::size_t nodes_ = 0;
  std::size_t kept_ = 0;
  bool changed_ = false;
};

/// Whether two names are the same to a person: whatever their case, and with spaces, hyphens and underscores alike.
bool same_name(std::string_view one, std::string_view other);

}  // namespace levity::data
