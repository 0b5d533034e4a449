#include "adapters/database/harvest.hpp"

#include <fmt/format.h>

#include <utility>

#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"

namespace levity::database {
namespace {

constexpr std::size_t kMostBookmarks = 1000;
constexpr std::size_t kNameBytes = 16;

}  // namespace

std::string pack(const Fields& fields) {
  std::string text;
  for (const Field& field : fields) {
    text += static_cast<char>(field.kind) + to_hex(field.text) + ',';
  }
  return text;
}

Fields unpack(std::string_view text) {
  Fields fields;
  for_each_piece(text, ',', [&](std::string_view piece) {
    if (!piece.empty()) {
      fields.push_back({static_cast<Field::Kind>(piece.front()), from_hex(piece.substr(1)).value_or("")});
    }
  });
  return fields;
}

std::string RowNames::name(std::string_view content) {
  if (recent_.size() == kReach) {
    older_ = std::exchange(recent_, {});
  }
  const std::string hash = digest("SHA256", content).substr(0, kNameBytes);
  const std::uint64_t brief = checksum(hash);
  const auto earlier = older_.find(brief);
  std::size_t& count = recent_.try_emplace(brief, earlier == older_.end() ? 0 : earlier->second).first->second;
  return fmt::format("{}/{}", to_hex(hash), ++count);
}

std::size_t Harvest::run(std::vector<Call> calls, Judge judge) {
  Call last = std::move(calls.back());
  calls.pop_back();
  Transaction transaction(*query_.pool, {feed_.context().stopping, feed_.context().abandon});
  if (!calls.empty()) {
    transaction.execute(std::move(calls));
  }
  transaction.query(std::move(last), [&](const Row& row) { take(row, judge); });
  store();
  transaction.commit();
  return rows_;
}

void Harvest::take(const Row& row, Judge judge) {
  if (feed_.stopping()) {
    throw TryLater("the engine is stopping");
  }
  ++rows_;
  Fields key;
  for (const std::string& column : query_.key) {
    key.push_back(row.at(column));
  }
  if (judge(row, names_.name(pack(key.empty() ? row.fields : key)))) {
    load_.add({share(row.json()), {{"row", std::to_string(rows_)}}});
  }
  if (load_.full() || bookmarks_.size() >= kMostBookmarks) {
    store();
  }
}

void Harvest::store() {
  if (!load_.empty() || !bookmarks_.empty()) {
    feed_.store(load_.take(), std::exchange(bookmarks_, {}));
  }
}

}  // namespace levity::database
