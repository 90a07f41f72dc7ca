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
  for (const Sequence& sequence : sequences_) stepper.run(0, sequence.caching());
  for (std::size_t connection = 0; connection < connections_; ++connection) {
    for (const Sequence& sequence : sequences_)
      stepper.run(connection, "SELECT " + sequence.taking_block(connection));
  }
}

bool Sequences::find_used(Stepper& stepper) {
  bool found = false;
  for (std::size_t connection = 0; connection < connections_; ++connection) {
    Strings questions;
    for (std::size_t i = 0; i < sequences_.size(); ++i) {
      if (sequences_[i].is_used) continue;
      questions.push_back(fmt::format("({}, currval({}) <> {})", i, db::quote(sequences_[i].name),
                                      sequences_[i].start(connection)));
    }
    if (questions.empty()) break;
    const db::Rows used = stepper.run(
        connection,
        fmt::format("SELECT i FROM (VALUES {}) AS s (i, moved) WHERE moved", join(questions, ",")));
    for (std::size_t i = 0; i < used.rows.size(); ++i)
      found = sequences_.at(used.integer(i)).is_used = true;
  }
  return found;
}

Strings Sequences::rewinding(std::size_t connection) const {
  Strings calls;
  for (const Sequence& sequence : sequences_) {
    if (sequence.is_used) calls.push_back(sequence.taking_block(connection));
  }
  return calls;
}

Strings Sequences::enlarging() const {
  Strings statements;
  for (const Sequence& sequence : sequences_) {
    if (sequence.is_used) statements.push_back(sequence.caching());
  }
  return statements;
}

}  // namespace pgconc::explore
