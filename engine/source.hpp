#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "engine/format.hpp"
#include "engine/message.hpp"
#include "engine/support/budget.hpp"
#include "engine/support/log.hpp"

namespace boost::asio {
class io_context;
}

namespace levity {

/// Something that a source took in.
struct Arrival {
  enum class Kind : std::uint8_t {
    kMessage,
    /// A keep-alive. It is stored and goes no further.
    kHeartbeat,
    /// Bytes that are not a message. They are stored with the cause and go no further.
    kRejected,
  };

  Bytes content;
  TextPairs meta = {};
  Kind kind = Kind::kMessage;
  std::string cause = {};
  std::string detail = {};
};

/// What the sender may be told.
struct Receipt {
  /// Only when this is true may the sender get a positive reply.
  bool stored = false;
  /// The first arrival's id; the others follow on.
  MessageId first_id = 0;
  /// Why they were not stored, in fixed wording.
  std::string cause = {};
};

/// The reply handle. It is called once, on the sources' thread, in the order of submission, and never from inside
/// `submit`. Whoever holds it decides how far the message has come by then.
using Reply = std::function<void(const Receipt&)>;

/// Why the channel's steps failed on some arrivals, by their index. Each of those is durably set aside.
using Failures = std::map<std::size_t, Fault>;

/// The reply handle of a source that answers after the channel's steps.
struct AfterSteps {
  /// The arrivals to wait for, by index, each with the code that its sender is given if it fails, if there is one.
  std::map<std::size_t, std::string> awaited;
  Duration patience{};
  /// Called once if the arrivals are stored, after the Reply and on its thread: when the steps have run on all that
  /// are awaited, or `patience` is over, or the channel is paused or stopping. Any other arrival goes its usual way.
  std::function<void(Failures)> reply;
};

/// The channel behind a source.
class Intake {
 public:
  virtual ~Intake() = default;

  /// Stores all of `arrivals` or none.
  virtual void submit(std::vector<Arrival> arrivals, Reply reply) = 0;

  /// The same, and then waits for the steps. By default there are none.
  virtual void submit_and_await(std::vector<Arrival> arrivals, Reply reply, AfterSteps after) {
    submit(std::move(arrivals), [reply = std::move(reply), after = std::move(after)](const Receipt& receipt) {
      reply(receipt);
      if (receipt.stored) {
        after.reply({});
      }
    });
  }
};

/// All of this outlives the source.
struct SourceContext {
  boost::asio::io_context& io;
  Intake& intake;
  Budget& budget;
  FormatPtr format;
  CharsetRules charsets;
  Clock clock;
  Log log;
};

/// Takes messages in. All sources share one thread, which runs `io`; none of them may block it.
class Source {
 public:
  virtual ~Source() = default;

  /// Throws Fault if it cannot, as when its port is taken.
  virtual void start() = 0;

  /// Takes nothing more, gives the replies that it owes, and leaves `io` without work.
  virtual void stop() = 0;
};

using SourceFactory = std::function<std::unique_ptr<Source>(const SourceContext&)>;

}  // namespace levity
