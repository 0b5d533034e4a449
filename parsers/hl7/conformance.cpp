#include "parsers/hl7/conformance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "engine/support/text.hpp"
#include "parsers/hl7/ack.hpp"
#include "parsers/hl7/order.hpp"
#include "parsers/hl7/primitives.hpp"

namespace levity::hl7 {
namespace {

/// It continues the segment before it, and so may stand anywhere.
constexpr Name kAddendum = name_of("ADD");
constexpr int kUnsupportedType = 200;
constexpr std::string_view kNull = "\"\"";

bool is_local(Name name) { return spell(name).starts_with('Z'); }

/// Whether a version has it, since later types are commonly named in messages of earlier versions.
const Dictionary* dictionary_with_type(std::string_view type, const Dictionary& preferred) {
  if (preferred.type(type) != nullptr) {
    return &preferred;
  }
  for (const std::string_view version : Dictionary::versions()) {
    if (const Dictionary& other = Dictionary::nearest(version); other.type(type) != nullptr) {
      return &other;
    }
  }
  return nullptr;
}

/// The address of a part of a repetition or of a component.
Address inside(Address at, int number) {
  (at.component == 0 ? at.component : at.subcomponent) = number;
  return at;
}

class Checker {
 public:
  Checker(Fields& message, const Conformance& conformance, Findings& findings)
      : message_(message),
        segments_(message.segments()),
        wanted_(conformance),
        dictionary_(conformance.dictionary == nullptr ? Dictionary::of(message) : *conformance.dictionary),
        findings_(findings) {}

  std::string check_order() {
    const auto part = [&](int number) { return trim(message_.raw(kHeader, {kTypeField, 1, number, 1})); };
    std::string name = is_ack(message_) ? "ACK" : fmt::format("{}_{}", part(1), part(2));
    if (dictionary_.structure(name) == nullptr && dictionary_.structure(part(3)) != nullptr) {
      name = part(3);
    }
    if (const Element* structure = dictionary_.structure(name)) {
      check_order(*structure, fmt::format("{} of version {}", name, dictionary_.version()));
      return {};
    }
    const std::string unknown = fmt::format("no structure of version {} is known for {}", dictionary_.version(),
                                            quote(message_.raw(kHeader, {kTypeField})));
    report(wanted_.unknown, kHeader, {kTypeField}, kUnsupportedType, unknown);
    return wanted_.order ? unknown + ", so the order of segments is not checked" : "";
  }

  void check_segments() {
    for (SegmentId id = kHeader; id != kNoSegment && !findings_.overflowed(); id = segments_.next(id)) {
      const Name name = segments_.name(id);
      if (name == kNoName) {
        if (wanted_.order) {
          findings_.add("", Finding::kSequence, "a line is not a segment: " + quote(segments_.text(id)));
        }
      } else if (const Definition* definition = dictionary_.segment(spell(name))) {
        check_fields(id, *definition);
      } else {
        report(wanted_.unknown, id, {}, Finding::kSequence, "the version has no such segment");
      }
    }
  }

 private:
  /// Where a value is, and what is known of it.
  struct Spot {
    SegmentId segment;
    Address at;
    const PartDefinition& part;
    std::string_view type;
    /// Where `type` is defined.
    const Dictionary& dictionary;
  };

  bool excepted(Name name, const Address& at) const {
    return std::ranges::any_of(wanted_.exceptions, [&](const Place& place) {
      const auto covers = [](int given, int number) { return given == 0 || given == number; };
      return place.segment == name && covers(place.address.field, at.field) &&
             covers(place.address.component, at.component) && covers(place.address.subcomponent, at.subcomponent);
    });
  }

  void report(bool wanted, SegmentId id, const Address& at, int code, std::string_view text) {
    if (wanted && !findings_.overflowed() && !excepted(segments_.name(id), at)) {
      findings_.add(Place::of(segments_, id, at).text(), code, text);
    }
  }

  void check_order(const Element& structure, const std::string& title) {
    if (!wanted_.order) {
      return;
    }
    const auto ignored = [&](Name name) { return is_local(name) || name == kAddendum || excepted(name, {}); };
    std::vector<SegmentId> ids;
    std::vector<Name> names;
    for (SegmentId id = kHeader; id != kNoSegment; id = segments_.next(id)) {
      if (const Name name = segments_.name(id); name != kNoName && !ignored(name)) {
        ids.push_back(id);
        names.push_back(name);
      }
    }
    const std::vector<Departure> departures = departures_from(structure, names, ignored, 2 * Findings::kMost);
    // A segment that has strayed is also missing where it belongs, and that is one fault.
    std::unordered_map<Name, int> strays;
    for (const Departure& departure : departures) {
      if (departure.missing == kNoName) {
        ++strays[names[departure.index]];
      }
    }
    for (const auto& [index, missing] : departures) {
      if (missing == kNoName) {
        const auto* const how = has_place(structure, names[index]) ? "is out of place" : "has no place";
        report(true, ids[index], {}, Finding::kSequence, fmt::format("the segment {} in {}", how, title));
      } else if (--strays[missing] < 0) {
        report_missing(missing, index < ids.size() ? ids[index] : kNoSegment, title);
      }
    }
  }

  void report_missing(Name name, SegmentId before, const std::string& title) {
    Place place{name};
    for (SegmentId id = kHeader; id != before; id = segments_.next(id)) {
      place.sequence += segments_.name(id) == name ? 1 : 0;
    }
    const std::string where = before == kNoSegment ? "at the end" : "before " + Place::of(segments_, before, {}).text();
    findings_.add(place.text(), Finding::kSequence, fmt::format("{} requires this segment {}", title, where));
  }

  bool valued(std::string_view raw) const { return has_value(raw, segments_.delimiters()); }

  /// At most how many pieces there are. In some character sets, a byte that looks like the delimiter is not one.
  static int pieces(std::string_view raw, Delimiter delimiter) {
    return 1 + (delimiter == kAbsent ? 0 : static_cast<int>(std::ranges::count(raw, static_cast<char>(delimiter))));
  }

  void check_fields(SegmentId id, const Definition& segment) {
    const int present = pieces(segments_.text(id), segments_.delimiters().field);
    const int known = static_cast<int>(segment.parts.size());
    // MSH-1 and MSH-2 have been good enough to read the message by.
    for (int field = id == kHeader ? 3 : 1; field <= known; ++field) {
      const PartDefinition& part = *segment.part(field);
      if (field <= present && valued(message_.raw(id, {field}))) {
        check_field(id, field, part);
      } else if (part.required) {
        report(wanted_.required, id, {field}, Finding::kMissing, fmt::format("{} is required", part.name));
      }
    }
    if (wanted_.unknown && !segment.open_ended()) {
      check_surplus(id, segments_.text(id), segments_.delimiters().field, id == kHeader ? known : known + 1,
                    [&](int piece) { return Address{id == kHeader ? piece : piece - 1}; });
    }
  }

  /// Finds the values after the first `known` pieces.
  void check_surplus(SegmentId id, std::string_view raw, Delimiter delimiter, int known,
                     FunctionRef<Address(int)> address_of) {
    int piece = 0;
    if (pieces(raw, delimiter) <= known) {
      return;
    }
    for_each_piece(raw, static_cast<char>(delimiter), [&](std::string_view text) {
      if (++piece > known && valued(text)) {
        report(true, id, address_of(piece), Finding::kType, "the version defines nothing here");
      }
    });
  }

  void check_field(SegmentId id, int field, const PartDefinition& part) {
    std::string_view type = part.type;
    const Dictionary* dictionary = &dictionary_;
    if (segments_.name(id) == kObx && field == kValueField) {
      type = message_.raw(id, {kValueTypeField, 1, 1, 1});
      dictionary = dictionary_of_value(id, type);
    }
    const int count = message_.repetitions(id, field);
    for (int repetition = 1; repetition <= count && !findings_.overflowed(); ++repetition) {
      const Address at{field, repetition};
      const std::string_view raw = message_.raw(id, at);
      if (!valued(raw)) {
        continue;
      }
      if (wanted_.repetitions && part.most_repetitions > 0 && repetition > part.most_repetitions) {
        report(true, id, at, Finding::kType,
               fmt::format("{} has {} repetitions, and may have {}", part.name, count, part.most_repetitions));
        return;
      }
      if (dictionary != nullptr) {
        check_value({id, at, part, type, *dictionary}, raw);
      }
    }
  }

  /// Checks the type that OBX-2 gives to an OBX-5 that has a value.
  const Dictionary* dictionary_of_value(SegmentId id, std::string_view type) {
    const Dictionary* found = dictionary_with_type(type, dictionary_);
    if (type.empty()) {
      report(wanted_.required, id, {kValueTypeField}, Finding::kMissing, "Value Type is required with a value");
    } else if (found == nullptr) {
      report(wanted_.tables, id, {kValueTypeField}, Finding::kNotInTable, quote(type) + " is not a data type");
    }
    return found;
  }

  void check_value(const Spot& spot, std::string_view raw) {
    const Definition* type = spot.type == kVaries ? nullptr : spot.dictionary.type(spot.type);
    if (raw == kNull || type == nullptr) {
      return;
    }
    if (wanted_.lengths && spot.part.type != kVaries) {
      check_length(spot, raw);
    }
    const Delimiters& delimiters = segments_.delimiters();
    const Delimiter delimiter = spot.at.component == 0 ? delimiters.component : delimiters.subcomponent;
    // The definitions before 2.5 have a TS as mere text.
    const bool is_time = spot.type == "TS";
    if (is_time || type->parts.empty() || spot.at.subcomponent > 0) {
      check_primitive(spot, is_time ? "DTM" : spot.type, raw);
    } else {
      check_parts(spot, *type, raw, pieces(raw, delimiter));
    }
    if (wanted_.unknown && spot.at.subcomponent == 0) {
      check_surplus(spot.segment, raw, delimiter, std::max(is_time ? 2 : 1, static_cast<int>(type->parts.size())),
                    [&](int piece) { return inside(spot.at, piece); });
    }
  }

  void check_parts(const Spot& whole, const Definition& type, std::string_view raw, int present) {
    for (int number = 1; number <= std::ssize(type.parts); ++number) {
      const PartDefinition& part = *type.part(number);
      const Address at = inside(whole.at, number);
      std::string_view own;
      if (number <= present) {
        own = present == 1 ? raw : message_.raw(whole.segment, at);
      }
      if (valued(own)) {
        check_value({whole.segment, at, part, part.type, whole.dictionary}, own);
      } else if (part.required) {
        report(wanted_.required, whole.segment, at, Finding::kMissing,
               fmt::format("{} is required in {}", part.name, whole.part.name));
      }
    }
  }

  /// Parts that the type does not have are left to `unknown`.
  void check_primitive(const Spot& spot, std::string_view type, std::string_view raw) {
    const auto separates = [&](char c) { return segments_.delimiters().separates(c); };
    const std::string_view value(raw.begin(), std::ranges::find_if(raw, separates));
    if (value == kNull) {
      return;
    }
    if (const std::string_view expected = expected_instead(type, value); !expected.empty()) {
      report(wanted_.types, spot.segment, spot.at, Finding::kType,
             fmt::format("{} is {}, which is not {}", spot.part.name, quote(value.empty() ? raw : value), expected));
    } else if (wanted_.tables && spot.part.table != 0 && !table_has(spot.part.table, value)) {
      report(true, spot.segment, spot.at, Finding::kNotInTable,
             fmt::format("{} is {}, which is not in HL7 table {:04}", spot.part.name,
                         quote(value.empty() ? raw : value), spot.part.table));
    }
  }

  void check_length(const Spot& spot, std::string_view raw) {
    if (spot.part.longest == 0 || std::ssize(raw) <= spot.part.longest) {
      return;
    }
    try {
      const std::string text = message_.read(spot.segment, spot.at).text();
      if (const auto length = std::ranges::count_if(text, starts_character); length > spot.part.longest) {
        report(true, spot.segment, spot.at, Finding::kType,
               fmt::format("{} has {} characters, and may have {}", spot.part.name, length, spot.part.longest));
      }
    } catch (const Fault& fault) {
      report(true, spot.segment, spot.at, Finding::kType, fault.cause());
    }
  }

  Fields& message_;
  Segments& segments_;
  const Conformance& wanted_;
  const Dictionary& dictionary_;
  Findings& findings_;
};

}  // namespace

bool has_value(std::string_view raw, const Delimiters& delimiters) {
  return !std::ranges::all_of(raw, [&](char c) { return delimiters.separates(c); });
}

std::string check_conformance(Fields& message, const Conformance& conformance, Findings& findings) {
  if (const std::string_view version = message.raw(kHeader, {kVersionField, 1, 1, 1});
      conformance.dictionary == nullptr && Dictionary::is_beyond(version)) {
    // Each version adds segments and codes, so the nearest one would call right things wrong.
    const Conformance lasting{
        .required = conformance.required, .types = conformance.types, .exceptions = conformance.exceptions};
    Checker(message, lasting, findings).check_segments();
    return fmt::format("version {} is not known, so only required fields and types are checked", quote(version));
  }
  Checker checker(message, conformance, findings);
  std::string unchecked = checker.check_order();
  checker.check_segments();
  return unchecked;
}

}  // namespace levity::hl7
