#pragma once

#include <string>
#include <vector>

#include "service/testing/suite.hpp"
#include "service/testing/wording.hpp"

namespace levity::cli {

/// Compares whole messages with the `output` of an expectation. Its functions throw Fault if that cannot be read.
class OutputComparison {
 public:
  /// `first` is the first message that was delivered. The output is read in its format.
  OutputComparison(const Expectation& expectation, const Content& output, Document& first,
                   const ChannelDefinition& channel, const Registry& registry);

  /// What differs in message `index`: its fields, or if those agree, the first line that does not.
  Lines differences(std::size_t index, Document& actual, Run& run) const;

 private:
  void choose_format(Document& sample, const ChannelDefinition& channel, const Registry& registry);
  /// Without what is ignored.
  Message read(Bytes bytes, Run& run) const;
  std::vector<std::string> lines_of(Document& document) const;

  const Expectation& expectation_;
  bool from_file_;
  FormatPtr format_;
  CharsetRules charsets_;
  std::vector<Bytes> expected_;
};

}  // namespace levity::cli
