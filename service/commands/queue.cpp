#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "engine/store/queues.hpp"
#include "engine/store/schema.hpp"
#include "engine/store/sqlite_store.hpp"
#include "engine/support/file.hpp"
#include "engine/support/text.hpp"
#include "service/command.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

namespace fs = std::filesystem;

fs::path data_folder(const Arguments& arguments) {
  if (!arguments.has("--data")) {
    throw UsageError("name the data folder with --data");
  }
  const fs::path folder = arguments.one("--data");
  if (!fs::exists(folder / sqlite::kDatabaseFile)) {
    throw Fault("there is no store in " + folder.string());
  }
  return folder;
}

/// Messages that are acknowledged may stand only in the journal: for a moment while the engine runs, and after a crash
/// until the store is next opened.
void catch_up(const fs::path& folder) {
  constexpr Duration kCommitWait{100};
  const bool in_use = ::flock(File(folder, O_RDONLY | O_DIRECTORY).descriptor(), LOCK_SH | LOCK_NB) < 0;
  if (in_use) {
    pause_for(kCommitWait, {});
  } else if (fs::exists(folder / (std::string(sqlite::kDatabaseFile) + "-wal"))) {
    sqlite::open_store({folder, {}, {}, system_time, make_log(), {}});
  }
}

/// For reading beside a running engine.
sqlite::Database open_to_read(const Arguments& arguments) {
  catch_up(data_folder(arguments));
  sqlite::Database database(data_folder(arguments) / sqlite::kDatabaseFile, sqlite::Database::Access::kRead);
  sqlite::check_format(database);
  return database;
}

Queue queue_named(const std::vector<Queue>& queues, const std::string& name) {
  std::vector<std::string> known;
  for (const Queue& queue : queues) {
    if (known.emplace_back(queue.name) == name) {
      return queue;
    }
  }
  throw Fault(fmt::format("there is no queue `{}`", name), suggest(name, known));
}

int list(const Arguments& arguments, const Registry& /*registry*/) {
  sqlite::Database database = open_to_read(arguments);
  const bool json = arguments.has("--json");
  print(json ? "" : fmt::format("{:>9} {:>9}  {}\n", "waiting", "set aside", "queue"));
  for (const Queue& queue : sqlite::list_queues(database)) {
    const std::uint64_t waiting = sqlite::count_waiting(database, queue);
    const std::uint64_t set_aside = sqlite::count_set_aside(database, queue.id);
    if (queue.since || waiting + set_aside > 0) {
      print(json ? fmt::format(R"({{"queue":{},"waiting":{},"set_aside":{}}})", json_string(queue.name), waiting,
                               set_aside)
                 : fmt::format("{:9} {:9}  {}", waiting, set_aside, queue.name));
      print("\n");
    }
  }
  return kSuccess;
}

std::string describe(const Outcome& outcome, bool json) {
  const std::string time = Timestamp(outcome.last_tried, Zone(std::chrono::minutes(0))).iso();
  const std::string detail = is_utf8(outcome.detail) ? outcome.detail : fmt::format("{:?}", outcome.detail);
  if (json) {
    return fmt::format(R"({{"message":{},"time":"{}","attempts":{},"code":{},"cause":{},"detail":{}}})",
                       outcome.message, time, outcome.attempts, json_string(outcome.code), json_string(outcome.cause),
                       json_string(detail));
  }
  return fmt::format("message {} at {}: {}", outcome.message, time, one_line(Fault(outcome.cause, detail).describe()));
}

int show(const Arguments& arguments, const Registry& /*registry*/) {
  sqlite::Database database = open_to_read(arguments);
  const QueueId queue = queue_named(sqlite::list_queues(database), arguments.one("QUEUE")).id;
  for (auto page = sqlite::list_set_aside(database, queue, 0); !page.empty();
       page = sqlite::list_set_aside(database, queue, page.back().message)) {
    for (const Outcome& outcome : page) {
      print(describe(outcome, arguments.has("--json")) + '\n');
    }
  }
  return kSuccess;
}

/// A subcommand that changes a queue, and so needs the engine to be stopped. `change` gives what to report.
Command changing(std::string name, std::string help, std::vector<Parameter> parameters,
                 const std::function<std::string(Store&, const Queue&, const Arguments&)>& change) {
  return {std::move(name), std::move(help) + " Stop the engine first.", std::move(parameters),
          [change](const Arguments& arguments, const Registry&) {
            const auto store = sqlite::open_store({data_folder(arguments), {}, {}, system_time, make_log(), {}});
            print(change(*store, queue_named(store->queues(), arguments.one("QUEUE")), arguments) + '\n');
            return kSuccess;
          }};
}

std::string retry(Store& store, const Queue& queue, const Arguments& /*arguments*/) {
  if (!queue.since) {
    throw Fault(queue.name + " was not configured or not enabled at the last start",
                "start the engine with it once, and then retry");
  }
  return fmt::format("{} queued again", store.retry_set_aside(queue));
}

}  // namespace

Command queue_command() {
  const Parameter queue{"QUEUE", "CHANNEL or CHANNEL/DESTINATION."};
  const Parameter data{"--data DIR", "The data folder."};
  const Parameter json{"--json", "One object per line."};
  const auto setting_aside = [](Extent extent) {
    return [extent](Store& store, const Queue& chosen, const Arguments&) {
      return fmt::format("{} set aside", store.set_aside(chosen, extent));
    };
  };
  return {
      .name = "queue",
      .help = "See and settle what waits or is set aside.",
      .subcommands = {
          {"list", "Count what waits and what is set aside in each queue.", {data, json}, list},
          {"show", "List a queue's set-aside messages, with their reasons.", {queue, data, json}, show},
          changing("retry", "Queue its set-aside messages again, to run under the steps as they are now.",
                   {queue, data}, retry),
          changing("skip", "Set aside the message at the head of each of its lanes.", {queue, data},
                   setting_aside(Extent::kHeadOfEachLane)),
          changing("set-aside", "Set aside all that waits in it.", {queue, data}, setting_aside(Extent::kAllWaiting)),
          changing("rename", "Hand its messages to a channel or destination that was renamed.",
                   {queue, {"NEW-NAME", "The new name, in full."}, data},
                   [](Store& store, const Queue& chosen, const Arguments& arguments) {
                     store.rename(chosen, arguments.one("NEW-NAME"));
                     return fmt::format("{} is now {}", chosen.name, arguments.one("NEW-NAME"));
                   }),
      }};
}

}  // namespace levity::cli
