#include "adapters/database/transaction.hpp"

#include <algorithm>
#include <utility>

#include "engine/support/bytes.hpp"

namespace levity::database {
namespace {

constexpr std::size_t kPageRows = 1000;
constexpr std::size_t kPageBytes = kMiB;
/// A procedure may commit by itself, so one that is about to end is not cut short when the engine stops.
constexpr Duration kGrace{1000};

/// The rows of one call, a few at a time.
struct Page {
  void fill(Session& session) {
    rows.clear();
    for (std::size_t bytes = 0; rows.size() < kPageRows && bytes < kPageBytes;) {
      std::optional<Row> row = session.next();
      if (!row) {
        last = true;
        had_result = session.had_result();
        return;
      }
      bytes += row->footprint();
      rows.push_back(std::move(*row));
    }
  }

  Call call;
  std::vector<Row> rows = {};
  bool last = false;
  bool had_result = false;
};

}  // namespace

Transaction::Transaction(Pool& pool, Limits limits)
    : pool_(pool), limits_(std::move(limits)), worker_(pool.take(deadline(), limits_.stopping)) {}

Transaction::~Transaction() {
  if (!committed_) {
    worker_.reset();
  }
  pool_.give_back(std::move(worker_));
}

std::vector<Count> Transaction::execute(std::vector<Call> calls) {
  const auto counts = std::make_shared<std::vector<Count>>();
  run([counts, all = std::make_shared<const std::vector<Call>>(std::move(calls))](Session& session) {
    try {
      counts->clear();
      session.execute(*all, *counts);
    } catch (SqlError& error) {
      error.calls_done = counts->size();
      throw;
    }
  });
  return std::move(*counts);
}

bool Transaction::query(Call call, FunctionRef<void(const Row&)> visit) {
  const auto page = std::make_shared<Page>(std::move(call));
  run([page](Session& session) {
    session.start(page->call);
    page->fill(session);
  });
  while (true) {
    for (const Row& row : page->rows) {
      visit(row);
    }
    if (page->last) {
      return page->had_result;
    }
    run([page](Session& session) { page->fill(session); });
  }
}

void Transaction::commit() {
  check_deadline();
  try {
    if (begun_) {
      await([](Session& session) { session.commit(); }, limits_.abandon);
    }
    committed_ = true;
  } catch (const SqlError& error) {
    if (!error.is_silence()) {
      throw;
    }
    throw SqlError(error.trouble(), "the database did not say whether it has committed, so the work may be repeated",
                   error.describe());
  }
}

Deadline Transaction::deadline() const {
  return std::min(after(pool_.timeout()), limits_.deadline.value_or(Deadline::max()));
}

void Transaction::check_deadline() const {
  if (limits_.deadline && std::chrono::steady_clock::now() >= *limits_.deadline) {
    throw SqlError::reported(Trouble::kTimeout, "", "");
  }
}

void Transaction::run(const Worker::Job& job) {
  check_deadline();
  if (std::exchange(begun_, true)) {
    await(job, limits_.stopping);
    return;
  }
  begin_with([job](Session& session) {
    session.begin();
    job(session);
  });
}

void Transaction::begin_with(const Worker::Job& job) {
  try {
    if (worker_) {
      await(job, limits_.stopping);
      return;
    }
  } catch (const SqlError& error) {
    // A connection that the server has closed while it lay idle says nothing about the server as it is now.
    if (error.trouble() != Trouble::kConnection) {
      throw;
    }
  }
  worker_.reset();
  worker_ = pool_.connect();
  await(job, limits_.stopping);
}

void Transaction::await(Worker::Job job, const std::stop_token& stop) {
  const Deadline end = deadline();
  worker_->start(std::move(job));
  if (!worker_->await(end, stop) && !worker_->await(std::min(end, after(kGrace)), limits_.abandon)) {
    throw SqlError::reported(Trouble::kTimeout, "", "");
  }
}

}  // namespace levity::database
