#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/fault.hpp"
#include "engine/support/clock.hpp"
#include "parsers/hl7/fields.hpp"

namespace levity::hl7 {

/// Whether a message is itself an acknowledgement.
bool is_ack(Fields& message);

/// The acknowledgements that a message's MSH-15 and MSH-16 ask for.
struct AckRequest {
  struct Condition {
    bool on_success = false;
    bool on_error = false;

    bool holds(bool success) const { return success ? on_success : on_error; }
  };

  /// CA, CE or CR.
  Condition commit;
  /// AA, AE or AR. In original mode, where both fields are empty, this is always asked for.
  Condition application;

  /// An acknowledgement never asks for an application acknowledgement.
  static AckRequest of(Fields& message);
};

struct AckContent {
  std::string_view code;
  std::string control_id;
  Time time;
  /// For a negative ACK. MSA-3 has the first, and ERR has all.
  std::span<const Finding> findings = {};
  /// MSH-9 as standard notation, in place of what suits the message's version.
  std::string_view type = {};
};

/// The ACK for a message, in its delimiters, character set and version.
std::string write_ack(Fields& message, const AckContent& content);

/// A header to answer in place of bytes that cannot be read as HL7. It has their MSH-10, if one can be made out.
Fields salvage_header(std::string_view bytes);

/// What a reply says.
struct Ack {
  std::string code;
  std::string control_id;
  /// MSA-3 and the ERR segments.
  std::string text;

  bool is_commit() const { return code.starts_with('C'); }
  bool is_positive() const { return code == "AA" || code == "CA"; }
};

/// Reads a reply by its own delimiters. Throws Fault unless it has an MSA with a known code.
Ack read_ack(Fields& reply);

/// A reply with an MSA, with MSA-2 changed to the MSH-10 of `message`.
std::string readdress(const Bytes& reply, Fields& message);

/// MSH-10 as `Ack::control_id` gives it.
std::string control_id_of(Fields& message);

}  // namespace levity::hl7
