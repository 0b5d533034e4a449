#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "adapters/adapters.hpp"
#include "adapters/database/polls.hpp"
#include "adapters/database/settings.hpp"
#include "adapters/polling/poller.hpp"
#include "engine/support/text.hpp"

namespace levity::database {
namespace {

constexpr std::chrono::seconds kUsualInterval{5};
constexpr std::chrono::hours kUsualOverlap{1};

Cursor cursor_from(const Options& options) {
  Cursor cursor{.columns = {}, .start = {}, .overlap = options.find<Duration>("overlap").value_or(kUsualOverlap)};
  for (const auto& [column, start] : options.get<NamedTemplates>("bookmark")) {
    const std::string* text = start.constant();
    if (text == nullptr) {
      throw OptionFault("bookmark", fmt::format("the start of `{}` cannot depend on a message", column));
    }
    cursor.columns.push_back(column);
    cursor.start.push_back({start.typed() && Decimal::parse(*text) ? Field::Kind::kNumber : Field::Kind::kText, *text});
  }
  if (cursor.columns.empty()) {
    throw OptionFault("bookmark", "the bookmark names no column");
  }
  return cursor;
}

polling::Poll poll_from(const Options& options) {
  Query query{
      pool_from(options), {}, options.find<std::vector<std::string>>("key").value_or(std::vector<std::string>())};
  query.statements = statements_from(options, "sql", query.pool->dialect());
  std::vector<StatementPtr> mark = statements_from(options, "mark", query.pool->dialect());
  if (options.has("bookmark")) {
    if (!mark.empty()) {
      throw OptionFault("mark", "a source keeps its place by `mark` or by `bookmark`, and not by both");
    }
    Cursor cursor = cursor_from(options);
    check_names(query.statements, "sql", cursor.columns, "bookmark");
    return poll_by_bookmark(std::move(query), std::move(cursor));
  }
  if (options.has("overlap")) {
    throw OptionFault("overlap", "`overlap` needs `bookmark`");
  }
  if (!mark.empty() && std::ranges::all_of(mark, [](const StatementPtr& each) { return each->names.empty(); })) {
    throw OptionFault("mark", "`mark` names no column of the row, so it could mark rows that were never read",
                      "end it with something like `where id = :id`");
  }
  check_names(query.statements, "sql", {}, "bookmark");
  return poll_by_flag(std::move(query), std::move(mark));
}

SourceFactory make(const Options& options) {
  return {.open = [poll = poll_from(options), timetable = polling::Timetable::from(options, kUsualInterval)](
                      const SourceContext& context) { return polling::make_poller(context, timetable, poll); },
          .format = "row"};
}

}  // namespace
}  // namespace levity::database

namespace levity::adapters {

SourceComponent database_source() {
  using enum OptionType;
  const std::vector<OptionSpec> own{
      {.name = "sql",
       .type = kTexts,
       .help = "The query, or a call of a procedure. Of several statements, the last gives the rows.",
       .required = true},
      {"mark", kTexts, "SQL that runs for each row once it is stored. `:name` stands for the row's column."},
      {"bookmark", kTemplates, "Columns, each with the value to start after. In `sql`, `:name` is the last one read."},
      {"overlap", kDuration, "With `bookmark`: how late a row's transaction may commit. By default 1h."},
      {"key", kTexts, "The columns by which a row that comes again is known. By default, all of them."},
  };
  return {{"database",
           "Polls a database, and gives one JSON message for each row. See [Databases](../databases.md#reading).",
           "source:\n  database:\n    url: sqlite:orders.db\n    sql: select id, mrn from orders where sent = 0 order "
           "by id\n"
           "    mark: update orders set sent = 1 where id = :id",
           concatenate({own, polling::Timetable::specs("5s"), database::pool_specs()})},
          database::make};
}

}  // namespace levity::adapters
