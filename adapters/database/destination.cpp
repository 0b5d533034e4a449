#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "adapters/adapters.hpp"
#include "adapters/database/doubts.hpp"
#include "adapters/database/settings.hpp"
#include "adapters/database/writer.hpp"
#include "engine/support/text.hpp"

namespace levity::database {
namespace {

constexpr std::size_t kLargestBatch = 10'000;
constexpr std::size_t kLargestReply = 16 * kMiB;
constexpr const char* kInvalid = "invalid";
constexpr const char* kPresumed = "its key is taken, probably by an earlier try whose commit went unheard";

struct DestinationSettings {
  PoolPtr pool;
  std::vector<StatementPtr> statements;
  NamedTemplates parameters;
  std::size_t batch = 1;
};

Report report_of(const SqlError& error) {
  return {error.is_refusal() ? Report::Kind::kRefused : Report::Kind::kUnreachable, error.code(), error.cause(),
          error.detail()};
}

/// As a JSON array, or nothing for a call that has no result.
std::optional<std::string> rows_of(Transaction& transaction, Call call) {
  std::string rows = "[";
  const bool has_result = transaction.query(std::move(call), [&](const Row& row) {
    rows += rows.size() == 1 ? "" : ",";
    rows += row.json();
    if (rows.size() >= kLargestReply) {
      throw Fault("the rows of the reply are larger than 16 MiB");
    }
  });
  return has_result ? std::optional(rows + ']') : std::nullopt;
}

class DatabaseDestination final : public Destination {
 public:
  DatabaseDestination(const DestinationSettings& settings, const DestinationContext& context)
      : settings_(settings),
        log_(context.log),
        limits_{context.stopping, context.abandon},
        replies_(context.wants_replies),
        writer_(settings.pool, settings.statements, settings.batch),
        doubts_(context) {}

  std::size_t batch_size() const override { return replies_ ? 1 : writer_.most(); }

  std::vector<Report> deliver(std::span<const Outgoing> batch) override {
    try {
      if (replies_ || batch.front().deadline) {
        return {answer(batch.front())};
      }
      return write(batch);
    } catch (const SqlError& error) {
      return {report_of(error)};
    } catch (const Fault& fault) {
      return {{Report::Kind::kRefused, kInvalid, fault.cause(), fault.detail()}};
    }
  }

 private:
  Writer::Unit unit_of(const Outgoing& message) const {
    std::map<std::string_view, Field> values;
    for (const auto& [name, value] : settings_.parameters) {
      try {
        values[name] = Field::of(value.value(message.context), settings_.pool->dialect(), message.context.run.zone);
      } catch (Fault& fault) {
        fault.locate("parameter " + name);
        throw;
      }
    }
    return calls_with(settings_.statements, [&](const std::string& name) -> const Field& { return values.at(name); });
  }

  /// Up to a message that cannot share the batch. That one comes first in the next.
  std::vector<Writer::Unit> units_of(std::span<const Outgoing> batch) const {
    std::vector<Writer::Unit> units{unit_of(batch.front())};
    for (const Outgoing& message : batch.subspan(1)) {
      if (message.deadline) {
        break;
      }
      try {
        units.push_back(unit_of(message));
      } catch (const Fault&) {
        break;
      }
    }
    return units;
  }

  std::vector<Report> write(std::span<const Outgoing> batch) {
    doubts_.start_at(batch.front());
    const Writer::Result result =
        writer_.write(units_of(batch), limits_, [&](std::size_t count) { doubts_.stake(batch.first(count)); });
    std::vector<Report> reports(result.changed.size());
    for (std::size_t i = 0; i < reports.size(); ++i) {
      if (result.changed[i] != Count()) {
        doubts_.written(batch[i]);
      }
    }
    if (result.error) {
      reports.push_back(judge(batch[reports.size()], *result.error));
    }
    return reports;
  }

  Report judge(const Outgoing& message, const SqlError& error) const {
    if (error.trouble() != Trouble::kDuplicate || !doubts_.holds(message)) {
      return report_of(error);
    }
    log_.warn(fmt::format("message {} counts as delivered: {}", message.context.run.origin.id, kPresumed));
    return {.cause = kPresumed, .detail = error.detail()};
  }

  Report answer(const Outgoing& message) {
    Writer::Unit calls = unit_of(message);
    Transaction transaction(*settings_.pool, {limits_.stopping, limits_.abandon, message.deadline});
    Report report{.reply = "[]", .reply_format = "json"};
    for (Call& call : calls) {
      if (auto rows = rows_of(transaction, std::move(call))) {
        report.reply = std::move(*rows);
      }
    }
    transaction.commit();
    return report;
  }

  DestinationSettings settings_;
  Log log_;
  Limits limits_;
  bool replies_;
  Writer writer_;
  Doubts doubts_;
};

DestinationFactory make(const Options& options) {
  DestinationSettings settings{pool_from(options),
                               {},
                               options.find<NamedTemplates>("parameters").value_or(NamedTemplates()),
                               options.get<std::size_t>("batch")};
  settings.statements = statements_from(options, "sql", settings.pool->dialect());
  check_names(settings.statements, "sql", keys_of(settings.parameters), "parameters");
  if (settings.batch < 1 || settings.batch > kLargestBatch) {
    throw OptionFault("batch", "a batch has 1 to 10000 messages");
  }
  std::vector<std::string> codes = trouble_codes();
  codes.emplace_back(kInvalid);
  return {.open =
              [settings](const DestinationContext& context) {
                return std::make_unique<DatabaseDestination>(settings, context);
              },
          .codes = std::move(codes),
          .responds = true};
}

}  // namespace
}  // namespace levity::database

namespace levity::adapters {

DestinationComponent database_destination() {
  using enum OptionType;
  const std::vector<OptionSpec> own{
      {.name = "sql",
       .type = kTexts,
       .help = "One or more statements, which run in one transaction. `:name` stands for a parameter.",
       .required = true},
      {"parameters", kTemplates, "The value of each `:name`. It is bound, and never becomes SQL."},
      {"batch", kCount, "The most messages that share a commit, when several are waiting. Up to 10000.", "100"},
  };
  return {{"database", "Runs SQL for each message. [Databases](../databases.md#errors) lists its codes for `on_reply`.",
           "destinations:\n  warehouse:\n    database:\n      url: sqlite:results.db\n"
           "      sql: insert into visit (mrn) values (:mrn)\n      parameters:\n        mrn: ${PID-3.1}",
           concatenate({own, database::pool_specs()})},
          database::make};
}

}  // namespace levity::adapters
