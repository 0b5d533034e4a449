#include "adapters/file/gathering.hpp"

#include <fmt/format.h>

#include "adapters/file/attempt.hpp"
#include "adapters/file/closing.hpp"
#include "adapters/file/entry.hpp"
#include "adapters/file/file_name.hpp"
#include "engine/support/hash.hpp"

namespace levity::file {
namespace {

std::string id_of(const Batch& batch) { return fmt::format("{:016X}", batch.id); }

Batch with_zero_totals(Batch batch, const NamedTemplates& totals) {
  for (const auto& [name, value] : totals) {
    batch.totals.emplace_back(name, "0");
  }
  return batch;
}

/// The envelope's lines end as the messages' do.
std::string_view line_end_for(const Document& document, const Batch& batch, std::string_view entry) {
  const std::string_view own = line_end_of(entry.empty() ? batch.heading : entry);
  if (!own.empty()) {
    return own;
  }
  return document.format() == "hl7" ? "\r" : "\n";
}

}  // namespace

const Batch& Gathering::take(const Outgoing& message) {
  const Context& context = message.context;
  Document& document = *context.message.document;
  Batch batch = batch_for(message);
  const std::string entry = refusing("fit", [&] {
    batch.heading = batch.count == 0 ? heading_of(document) : batch.heading;
    return entry_in(batch, document);
  });
  refusing("envelope", [&] { add_to_totals(batch, context); });
  if (++batch.count == batching_.schedule.count) {
    batch.due = Time();  // It stays due even if the clock is set back.
  }
  describe(batch, line_end_for(document, batch, entry), context);
  if (batch.count == 1) {
    check_writable(batch.path);
    ++opened_;
  }
  keys.push_back(message.key);
  Growth& growth = growths[batch.group];
  growth.entries += entry;
  return growth.batch = std::move(batch);
}

std::string Gathering::group_of(const Context& context) const {
  std::string group(context.message.document->format());
  const Batch neutral = with_zero_totals({.count = 1}, batching_.totals);
  with_variables(neutral, {0, Time(), context.run.origin.meta, context.run.origin.content}, context,
                 [&](const Context& inner) {
                   // Without the root, which is spelled differently when the engine is started from elsewhere.
                   settings_.path.fill(inner, [&](Pieces pieces) { group += ' ' + path_from(pieces).native(); });
                 });
  return group;
}

Batch Gathering::batch_for(const Outgoing& message) const {
  std::string group = group_of(message.context);
  if (const auto grown = growths.find(group); grown != growths.end()) {
    return grown->second.batch;
  }
  if (const auto open = spool_.batches().find(group); open != spool_.batches().end()) {
    return open->second;
  }
  if (spool_.batches().size() + opened_ >= kMostOpen) {
    throw Fault("1000 batches are open already; each value that `path` reads from a message opens one");
  }
  return with_zero_totals({.number = spool_.last_number() + opened_ + 1,
                           .id = checksum("batch", message.key ^ message.context.run.seed),
                           .group = std::move(group),
                           .settings = batching_.version,
                           .opened = now_,
                           .due = batching_.schedule.due(now_, message.context.run.zone)},
                          batching_.totals);
}

std::string Gathering::entry_in(const Batch& batch, Document& document) const {
  if (document.format() == "xml") {
    return element_of(document, settings_.separator);
  }
  if (batching_.wrapping.array) {
    return (batch.count == 0 ? "\n" : ",\n") + entry_of(document, "", "");
  }
  return entry_of(document, batch.heading, settings_.separator);
}

void Gathering::add_to_totals(Batch& batch, const Context& context) const {
  for (std::size_t i = 0; i < batch.totals.size(); ++i) {
    const auto& [name, addend] = batching_.totals.at(i);
    std::string& total = batch.totals[i].second;
    try {
      for (const Value& item : addend.value(context).items()) {
        total = item.empty() ? total : (Decimal::spelled(total) + item.number()).text();
      }
    } catch (Fault& fault) {
      fault.locate("the total var." + name);
      throw;
    }
  }
}

void Gathering::with_variables(const Batch& batch, const Received& origin, const Context& context,
                               FunctionRef<void(const Context&)> use) const {
  auto& variables = context.message.variables;
  const Restore own(variables, variables);
  const BatchSettings::Variables& names = batching_.variables;
  variables[names.count] = Decimal(static_cast<std::int64_t>(batch.count));
  variables[names.number] = Decimal(static_cast<std::int64_t>(batch.number));
  variables[names.id] = id_of(batch);
  variables[names.opened] = Timestamp(batch.opened, context.run.zone);
  for (const auto& [name, total] : batch.totals) {
    variables[name] = Decimal::spelled(total);
  }
  Run run{origin, context.run.zone, batch.id};
  use({context.message, run});
}

void Gathering::describe(Batch& batch, std::string_view line_end, const Context& context) const {
  const Received& latest = context.run.origin;
  const Time closing = batch.due == Time() ? now_ : batch.due.value_or(now_);
  with_variables(batch, {latest.id, closing, latest.meta, latest.content}, context, [&](const Context& inner) {
    batch.path = settings_.path_for(inner);
    batch.envelope = refusing("envelope", [&] {
      return envelope_of(batching_.wrapping, {id_of(batch), batch.count, batch.heading, line_end}, inner);
    });
  });
}

}  // namespace levity::file
