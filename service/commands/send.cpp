#include <fmt/format.h>

#include "adapters/adapters.hpp"
#include "service/connecting.hpp"
#include "service/inputs.hpp"
#include "service/loading.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

DestinationFactory destination_for(const Arguments& arguments, const Registry& registry) {
  const std::string url = arguments.one("URL");
  const bool web = url.starts_with("http://") || url.starts_with("https://");
  TextPairs given;
  if (arguments.has("--timeout")) {
    given.emplace_back(web ? "timeout" : "ack_timeout", arguments.one("--timeout"));
  }
  if (web) {
    given.emplace_back("url", url);
    return factory_from(adapters::http_destination(), given, arguments, registry);
  }
  const auto [component, address] = component_for(url, registry.destinations);
  given.emplace_back("connect", address);
  return factory_from(component, given, arguments, registry);
}

int send(const Arguments& arguments, const Registry& registry) {
  const auto destination = destination_for(arguments, registry).open({make_log(), {}, {}});
  std::uint64_t count = 0;
  const CharsetRules charsets = charsets_from(arguments);
  const Zone zone;
  return for_each_input(arguments, formats_from(arguments, registry), charsets, [&](const Input& input) {
    Message message{input.format.parse(input.received.content, charsets)};
    Run run{input.received, zone};
    const Report report =
        destination->deliver(std::array{Outgoing{message.document->bytes(), {message, run}, ++count}}).front();
    if (arguments.has("--json")) {
      print(fmt::format(R"({{"message":{},"delivered":{},"code":{}}})"
                        "\n",
                        json_string(input.place()), report.kind == Report::Kind::kDelivered, json_string(report.code)));
    } else {
      print(as_lines(report.reply));
    }
    if (report.kind == Report::Kind::kUnreachable) {
      throw TryLater(input.place() + ": " + report.cause);  // Sending the rest would break their order.
    }
    if (report.kind == Report::Kind::kRefused) {
      throw Fault(report.cause, one_line(report.detail));
    }
  });
}

}  // namespace

Command send_command() {
  return {"send", "Send messages, one at a time, and print each reply. It fails if any is refused.",
          std::vector<Parameter>{
              {"URL", "Such as mllp://127.0.0.1:6661, tcp://127.0.0.1:6668 or https://portal.example.org/results."}} +
              input_parameters() + connection_parameters() +
              std::vector<Parameter>{{"--timeout DURATION", "How long to wait for each reply. By default 30s."},
                                     {"--json", "Print one object per message instead of its reply."}},
          send};
}

}  // namespace levity::cli
