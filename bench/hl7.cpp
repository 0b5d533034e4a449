#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>

#include "engine/expression/parser.hpp"
#include "engine/support/file.hpp"
#include "parsers/hl7/format.hpp"

namespace levity {
namespace {

/// The work that compare.py gives python-hl7, through the compiled paths that steps use. The argument is how many
/// times the message's results stand in it.
void parse_read_set_write(benchmark::State& state) {
  std::string text = read_file(LEVITY_BENCH_MESSAGE);
  std::ranges::replace(text, '\n', '\r');
  const std::string results = text.substr(text.find("OBX"));
  for (auto copies = state.range(); copies > 1; --copies) {
    text += results;
  }
  const FormatPtr format = hl7::format();
  const Names names{{format}, {}, {}};
  const auto path = [&](std::string_view source) { return compile_path(source, names); };
  const std::array reads{path("MSH-9.1"), path("MSH-10"), path("PID-3.1"), path("PID-5.1"), path("OBX[5]-5")};
  const std::array writes{std::pair{path("MSH-5"), "DOWNSTREAM"}, std::pair{path("PID-5.1"), "EXAMPLE"}};
  const Received origin{1, {}, {}, share(text)};
  const Zone zone;
  Run run{origin, zone};

  Bytes output;
  for ([[maybe_unused]] auto round : state) {
    Message message{format->parse(origin.content, {})};
    for (const PathPtr& read : reads) {
      Value value = read->read({message, run});
      benchmark::DoNotOptimize(value);
    }
    for (const auto& [write, value] : writes) {
      write->write({message, run}, std::array{Piece{value, {}}});
    }
    output = message.document->bytes();
  }
  state.SetLabel(*output);  // compare.py checks it against python-hl7's.
}
BENCHMARK(parse_read_set_write)->Arg(1)->Arg(200);

}  // namespace
}  // namespace levity
