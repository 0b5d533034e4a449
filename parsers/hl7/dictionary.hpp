#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// What the standard says of versions 2.3 to 2.7.1. It is help: nothing that reads a message depends on it.
/// A definition is unpacked when it is first asked for, and lasts for ever. Any thread may ask.
namespace levity::hl7 {

class Fields;

/// The type of a field such as OBX-5, which the message itself decides.
constexpr std::string_view kVaries = "VARIES";

/// A field of a segment, or a component of a data type.
struct PartDefinition {
  std::string_view name;
  /// Such as "XPN".
  std::string_view type;
  bool required = false;
  /// Zero means no limit.
  int most_repetitions = 1;
  int longest = 0;
  /// The table that HL7 holds its values to, or zero. User-defined tables, and those that sites extend, are left out.
  int table = 0;
};

/// A segment or a data type. A primitive type has no parts.
struct Definition {
  std::string_view name;
  std::vector<PartDefinition> parts;

  /// Counted from 1. Gives nullptr if there is none.
  const PartDefinition* part(int number) const {
    return number >= 1 && number <= std::ssize(parts) ? &parts[number - 1] : nullptr;
  }
  /// A last field of varying type, as in QPD and RDT, stands for any number of them.
  bool open_ended() const { return !parts.empty() && parts.back().type == kVaries; }
};

/// A message's structure, or something in it.
struct Element {
  enum class Kind : std::uint8_t { kSegment, kGroup, kChoice };

  Kind kind = Kind::kGroup;
  /// Such as "PID" or "ORDER_OBSERVATION". A choice has none.
  std::string_view name = {};
  bool required = true;
  bool repeats = false;
  std::vector<Element> members = {};
};

/// The definitions of one version. Each look-up gives nullptr for what the version does not have.
class Dictionary {
 public:
  /// Oldest first.
  static std::span<const std::string_view> versions();
  /// For a version as MSH-12 has it: that one, or else the last before it, or else the first. For text that is no
  /// version, 2.5.1.
  static const Dictionary& nearest(std::string_view version);
  static const Dictionary& of(Fields& message);
  /// Whether it is a version, and earlier or later than all that are known.
  static bool is_beyond(std::string_view version);

  explicit Dictionary(std::string_view version);
  ~Dictionary();

  std::string_view version() const { return version_; }
  std::vector<std::string> segment_names() const;

  const Definition* segment(std::string_view name) const;
  const Definition* type(std::string_view name) const;
  /// By a name such as "ORU_R01" or "ACK".
  const Element* structure(std::string_view name) const;

 private:
  struct Shelves;

  std::string_view version_;
  std::unique_ptr<Shelves> shelves_;
};

/// Whether the table that a PartDefinition names has this value, in any version.
bool table_has(int table, std::string_view value);

}  // namespace levity::hl7
