#include "parsers/hl7/dictionary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "engine/support/text.hpp"
#include "parsers/hl7/fields.hpp"

// From definitions/embed.s. scripts/hl7_definitions.py describes the text.
extern "C" const char levity_hl7_definitions[];
extern "C" const std::uint32_t levity_hl7_definitions_size;

namespace levity::hl7 {
namespace {

constexpr std::array<std::string_view, 8> kVersions{"2.3", "2.3.1", "2.4", "2.5", "2.5.1", "2.6", "2.7", "2.7.1"};
constexpr std::string_view kUsualVersion = "2.5.1";

/// Takes the text up to a separator off the front, and the separator too.
std::string_view take(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), piece.size() + 1));
  return piece;
}

/// The text from the first line that does not sort before `key`.
std::string_view lines_from(std::string_view key) {
  const std::string_view all(levity_hl7_definitions, levity_hl7_definitions_size);
  std::size_t low = 0;
  std::size_t high = all.size();
  while (low < high) {
    const std::size_t start = all.substr(0, (low + high) / 2).rfind('\n') + 1;
    if (all.substr(start) < key) {
      low = all.find('\n', start) + 1;
    } else {
      high = start;
    }
  }
  return all.substr(low);
}

int take_number(std::string_view& cell) { return static_cast<int>(parse_integer(take(cell, '|')).value_or(0)); }

Definition read_definition(std::string_view cells) {
  Definition definition{take(cells, '\t'), {}};
  while (!cells.empty()) {
    std::string_view cell = take(cells, '\t');
    PartDefinition& part = definition.parts.emplace_back();
    part.type = take(cell, '|');
    part.required = take_number(cell) != 0;
    part.most_repetitions = take_number(cell);
    part.longest = take_number(cell);
    part.table = take_number(cell);
    part.name = cell;
  }
  return definition;
}

/// Takes the mark off the front, if it is there.
bool take_mark(std::string_view& cell, char mark) {
  const bool found = cell.starts_with(mark);
  cell.remove_prefix(found ? 1 : 0);
  return found;
}

/// Up to the end of the group or choice.
std::vector<Element> take_members(std::string_view& cells) {
  std::vector<Element> members;
  for (auto cell = take(cells, '\t'); !cell.empty() && cell != ")" && cell != ">"; cell = take(cells, '\t')) {
    Element& element = members.emplace_back(Element::Kind::kSegment);
    const bool any = take_mark(cell, '*');
    element.required = !any && !take_mark(cell, '?');
    element.repeats = any || take_mark(cell, '+');
    if (const bool group = take_mark(cell, '('); group || take_mark(cell, '<')) {
      element.kind = group ? Element::Kind::kGroup : Element::Kind::kChoice;
      element.members = take_members(cells);
    }
    element.name = cell;
  }
  return members;
}

Element read_structure(std::string_view cells) { return {.members = take_members(cells)}; }

std::vector<std::string_view> read_values(std::string_view cells) {
  std::vector<std::string_view> values;
  for_each_piece(cells, '\t', [&](std::string_view value) { values.push_back(value); });
  return values;
}

/// The lines that start alike, by the rest of their first cell. They are listed on first use, and read one by one.
template <typename Item, Item (*kRead)(std::string_view)>
class Shelf {
 public:
  explicit Shelf(std::string prefix) : prefix_(std::move(prefix)) {}

  const Item* find(std::string_view name) {
    const auto found = entries().find(name);
    if (found == entries_.end()) {
      return nullptr;
    }
    Entry& entry = found->second;
    std::call_once(entry.read, [&] { entry.item = kRead(entry.cells); });
    return &entry.item;
  }

  auto& entries() {
    std::call_once(listed_, [this] {
      for (std::string_view rest = lines_from(prefix_); rest.starts_with(prefix_);) {
        std::string_view line = take(rest, '\n').substr(prefix_.size());
        const std::string_view name = take(line, '\t');
        entries_[name].cells = line;
      }
    });
    return entries_;
  }

 private:
  struct Entry {
    std::string_view cells;
    std::once_flag read;
    Item item;
  };

  std::string prefix_;
  std::once_flag listed_;
  std::unordered_map<std::string_view, Entry> entries_;
};

/// The numbers of "2.5.1", as far as they are numbers.
std::array<std::int64_t, 3> numbers_of(std::string_view version) {
  std::array<std::int64_t, 3> numbers{};
  for (std::int64_t& number : numbers) {
    number = parse_integer(take(version, '.')).value_or(0);
  }
  return numbers;
}

bool is_version(const std::array<std::int64_t, 3>& numbers) { return numbers[0] == 2 && numbers[1] > 0; }

}  // namespace

struct Dictionary::Shelves {
  explicit Shelves(std::string_view version)
      : segments(fmt::format("S {} ", version)),
        types(fmt::format("T {} ", version)),
        structures(fmt::format("M {} ", version)) {}

  Shelf<Definition, read_definition> segments;
  Shelf<Definition, read_definition> types;
  Shelf<Element, read_structure> structures;
};

Dictionary::Dictionary(std::string_view version) : version_(version), shelves_(std::make_unique<Shelves>(version)) {}
Dictionary::~Dictionary() = default;

std::span<const std::string_view> Dictionary::versions() { return kVersions; }

const Dictionary& Dictionary::nearest(std::string_view version) {
  static const auto all =
      std::apply([](auto... each) { return std::array<Dictionary, sizeof...(each)>{Dictionary(each)...}; }, kVersions);
  const auto given = numbers_of(trim(version));
  const auto wanted = is_version(given) ? given : numbers_of(kUsualVersion);
  const auto* const later = std::ranges::upper_bound(kVersions, wanted, {}, numbers_of);
  return all[std::max<std::ptrdiff_t>(later - kVersions.begin() - 1, 0)];
}

const Dictionary& Dictionary::of(Fields& message) { return nearest(message.raw(kHeader, {kVersionField, 1, 1, 1})); }

bool Dictionary::is_beyond(std::string_view version) {
  const auto given = numbers_of(trim(version));
  return is_version(given) && (given < numbers_of(kVersions.front()) || given > numbers_of(kVersions.back()));
}

std::vector<std::string> Dictionary::segment_names() const {
  std::vector<std::string> names;
  for (const auto& [name, entry] : shelves_->segments.entries()) {
    names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

const Definition* Dictionary::segment(std::string_view name) const { return shelves_->segments.find(name); }
const Definition* Dictionary::type(std::string_view name) const { return shelves_->types.find(name); }
const Element* Dictionary::structure(std::string_view name) const { return shelves_->structures.find(name); }

bool table_has(int table, std::string_view value) {
  static Shelf<std::vector<std::string_view>, read_values> tables("V ");
  const auto* values = tables.find(std::to_string(table));
  return values != nullptr && std::ranges::binary_search(*values, value);
}

}  // namespace levity::hl7
