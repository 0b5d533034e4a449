#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/expression/template.hpp"
#include "engine/support/charset.hpp"

namespace levity::file {

/// What the configuration says about the text around a batch's messages.
struct Wrapping {
  std::optional<Template> header;
  std::optional<Template> trailer;
  /// For JSON.
  bool array = false;
  /// For XML: what stands in the root's start tag.
  std::optional<Template> root;
  /// For the formats whose messages do not tell theirs.
  Charset charset;
};

/// The bytes before a batch's first message and after its last.
struct Envelope {
  std::string top;
  std::string bottom;
};

/// What an envelope depends on besides its templates.
struct Contents {
  std::string_view id;
  std::uint64_t count = 0;
  std::string_view heading;
  std::string_view line_end;
};

/// In the format of the context's message, for a batch that closes at the time of its origin. Throws Fault.
Envelope envelope_of(const Wrapping& wrapping, const Contents& contents, const Context& context);

/// FHS and BHS, unless there is a header; and a BTS and an FTS for those, as far as the trailer has none.
Envelope hl7_envelope(const Wrapping& wrapping, const Contents& contents, const Context& context);

}  // namespace levity::file
