#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <csignal>
#include <thread>

#include "service/connecting.hpp"
#include "service/loading.hpp"
#include "service/signals.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

/// Prints in place of storing.
class Printer final : public Intake {
 public:
  Printer(boost::asio::io_context& io, bool raw) : io_(io), raw_(raw) {}

  void submit(std::vector<Arrival> arrivals, Reply reply) override {
    Receipt receipt{true, count_ + 1};
    count_ += arrivals.size();
    try {
      for (const Arrival& arrival : arrivals) {
        print(raw_ ? *arrival.content : as_lines(*arrival.content) + '\n');
      }
      flush_results();
    } catch (const std::system_error& error) {
      receipt = {.cause = error.what()};
      ::kill(::getpid(), SIGTERM);
    }
    boost::asio::post(io_, [receipt, reply = std::move(reply)] { reply(receipt); });
  }

 private:
  boost::asio::io_context& io_;
  bool raw_;
  MessageId count_ = 0;
};

/// Over HTTP, a path may follow the address.
TextPairs options_in(const std::string& address) {
  const std::size_t slash = address.find('/');
  TextPairs options{{"listen", address.substr(0, slash)}};
  if (slash != std::string::npos) {
    options.emplace_back("path", address.substr(slash));
  }
  return options;
}

int listen(const Arguments& arguments, const Registry& registry) {
  const auto [component, address] = component_for(arguments.one("URL"), registry.sources);
  const SourceFactory factory = factory_from(component, options_in(address), arguments, registry);
  const std::string usual = factory.format.empty() ? "bytes" : factory.format;
  const FormatPtr format = format_from(arguments.has("--format") ? arguments.one("--format") : usual, {}, registry);
  prepare_to_serve();
  Budget budget;
  boost::asio::io_context io{1};
  Printer printer(io, arguments.has("--raw"));
  const auto source = factory.open({io, printer, budget, format, {}, system_time, make_log()});
  source->start();
  const std::jthread serving([&io] { io.run(); });
  await_stop_signal();
  boost::asio::post(io, [&source] { source->stop(); });
  return kSuccess;
}

}  // namespace

Command listen_command() {
  return {"listen", "Receive messages, print them and acknowledge them, until interrupted. Nothing is stored.",
          std::vector<Parameter>{
              {"URL", "Such as mllp://127.0.0.1:6662, tcp://127.0.0.1:6669 or http://127.0.0.1:8080/results."},
              {"--format FORMAT", "What comes in. By default hl7 over MLLP, and otherwise bytes."},
              {"--raw", "Print the bytes as they came, not a segment a line."}} +
              connection_parameters(),
          listen};
}

}  // namespace levity::cli
