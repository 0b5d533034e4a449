#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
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

/// What a source remembers, such as how far it has read a file. It is stored in one piece with arrivals.
struct Bookmark {
  std::string key;
  std::string value;
  /// After this it may be forgotten.
  std::optional<Time> until = {};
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

/// What a channel with `reply:` says to a request. After any kind but kAnswered, the request is never sent again.
struct Response {
  enum class Kind : std::uint8_t {
    kAnswered,
    /// The destination refused it. Its own response, if it gave one, is the content.
    kRefused,
    kFiltered,
    /// A step failed on the request.
    kInvalid,
    /// The destination cannot be reached, or a step failed on its response.
    kFailed,
    kTimedOut,
    /// It could not be stored, or the channel is paused or stopping.
    kUnavailable,
  };

  Kind kind = Kind::kAnswered;
  Bytes content = {};
  /// Of the content, as Document::format gives it.
  std::string format = {};
  /// What `reply.status` gave, or else the destination's code. It may be empty.
  std::string status = {};
  TextPairs headers = {};
  /// Why, for any kind but kAnswered. The sender may be told its cause and findings, and the detail of kInvalid.
  std::optional<Fault> fault = {};
  /// The stored request, or 0.
  MessageId id = 0;
};

/// The channel behind a source.
class Intake {
 public:
  virtual ~Intake() = default;

  /// Stores all of `arrivals` or none.
  virtual void submit(std::vector<Arrival> arrivals, Reply reply) = 0;

  /// The same, with bookmarks. There need be no arrivals. By default nothing is remembered.
  virtual void submit_with(const std::vector<Bookmark>& /*bookmarks*/, std::vector<Arrival> arrivals, Reply reply) {
    submit(std::move(arrivals), std::move(reply));
  }
  /// The last value that was stored. This reads the disk, and any thread may call it. Throws TryLater.
  virtual std::optional<std::string> recall(const std::string& /*key*/) { return std::nullopt; }

  /// Whether the channel has `reply:`. Each message is then given to `ask`, and only other arrivals to `submit`.
  virtual bool answers() const { return false; }
  /// Stores a request. `respond` is called once, on the sources' thread, by the reply's timeout and never from inside
  /// `ask`. Responses may come in another order than their requests.
  virtual void ask(Arrival&& /*request*/, const std::function<void(Response)>& /*respond*/) {
    throw std::logic_error("this channel gives no answers");
  }

  /// The same as `submit`, and then waits for the steps. By default there are none.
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
  Zone zone = {};
  /// For a source's own threads; see DestinationContext.
  std::stop_token stopping = {};
  std::stop_token abandon = {};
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

/// A source as configured.
struct SourceFactory {
  std::function<std::unique_ptr<Source>(const SourceContext&)> open;
  /// The channel's format if it names none: a format's name, or a file's extension with its dot. Empty if it must.
  std::string format = {};
  /// What no other channel's source may have too, in words for an error, such as "127.0.0.1:8080/patients".
  std::string claim = {};
  /// Whether its channel may have `reply:`.
  bool can_answer = false;
  /// Whether other channels may send to its channel.
  bool internal = false;
};

}  // namespace levity
