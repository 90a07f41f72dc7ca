#include "sequences.hpp"

#include <fmt/core.h>

namespace pgconc::explore {
namespace {

/// More than a transaction draws, and small enough for ids that a reader can follow.
constexpr int largest_block = 10'000;

}  // namespace

std::string Sequences::Sequence::taking_block(std::size_t connection) const {
  return fmt::format("setval({0}, {1}, false), nextval({0})", db::quote(name), start(connection));
}

std::string Sequences::Sequence::caching() const {
  return fmt::format("ALTER SEQUENCE {} CACHE {}", name, block);
}

Sequences::Sequences(db::Session& session, const Catalog& catalog, std::size_t connections)
    : connections_(connections) {
  const db::Rows all =
      session.query(fmt::format("SELECT seqrelid::regclass, seqincrement, "
                                "CASE WHEN seqincrement > 0 THEN seqmax ELSE seqmin END "
                                "FROM pg_sequence WHERE seqrelid = ANY ({}) ORDER BY seqrelid",
                                catalog.relations));
  for (std::size_t i = 0; i < all.rows.size(); ++i) {
    const db::Rows room = session.query(fmt::format(
        "SELECT last_value, least({}, div(({}::numeric - last_value) / {}, {})) FROM {}",
        largest_block, all.text(i, 2), all.integer(i, 1), 2 * connections, all.text(i)));
    // One that is nearly used up stays as it is.
    if (room.integer(0, 1) < 2) continue;
    sequences_.push_back({all.text(i), room.integer(), all.integer(i, 1), room.integer(0, 1)});
  }
}

void Sequences::hand_out(Stepper& stepper) const {
  const auto run_all = [&](std::size_t connection, const auto& sql_for) {
    std::string sql;
    for (const Sequence& sequence : sequences_) sql += sql_for(sequence) + ";";
    stepper.run(connection, sql);
  };
  run_all(0, [](const Sequence& sequence) { return sequence.caching(); });
  for (std::size_t i = 0; i < connections_; ++i)
    run_all(i, [i](const Sequence& sequence) { return "SELECT " + sequence.taking_block(i); });
}

Strings Sequences::rewinding(const std::set<std::string>& names,
                             std::optional<std::size_t> connection) const {
  Strings calls;
  for (const Sequence& sequence : sequences_) {
    if (names.count(sequence.name) == 0) continue;
    calls.push_back(connection ? sequence.taking_block(*connection)
                               : fmt::format("setval({}, {}, false)", db::quote(sequence.name),
                                             sequence.first + sequence.increment));
  }
  return calls;
}

Strings Sequences::enlarging(const std::set<std::string>& names) const {
  Strings statements;
  for (const Sequence& sequence : sequences_) {
    if (names.count(sequence.name) > 0) statements.push_back(sequence.caching());
  }
  return statements;
}

}  // namespace pgconc::explore
