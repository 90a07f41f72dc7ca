// Findings on why serializable retries.

#include <fmt/core.h>

#include "evidence.hpp"
#include "pgconc/base/list.hpp"

namespace pgconc::analysis {
namespace {

using results::ConflictPair;
using results::TableActivity;

std::string retry_words(const Cell& cell) {
  const double retries = retries_per_commit(cell);
  return fmt::format("{:.{}f} retries per commit", retries, retries < 0.95 ? 2 : 1);
}

/// Of one pair: why its reader's lock is in its writer's way.
std::string pair_words(const ConflictPair& pair) {
  const std::string writes = pair.reader == pair.writer ? "it" : pair.writer;
  if (pair.cause == "seq_scan") {
    return fmt::format("{} scans {}, and so locks the whole table, which {} writes.", pair.reader,
                       pair.table, writes);
  }
  if (pair.cause == "promotion") {
    return fmt::format("The predicate locks of {} are promoted to {} {}, which {} writes.",
                       pair.reader,
                       pair.lock == "page"  ? "whole pages of"
                       : pair.index.empty() ? "the whole table"
                                            : "the whole index",
                       pair.index.empty() ? pair.table : pair.index, writes);
  }
  if (pair.cause == "index_page") {
    return fmt::format(
        "Transactions lock the same page of the index {} at {}, and {} inserts there. Ascending "
        "keys all share the last page, and a small index has few others.",
        pair.index, pair.reader, writes);
  }
  if (pair.cause == "read_only") {
    return fmt::format("{} only reads, but its predicate locks on {} conflict with {}.",
                       pair.reader, pair.table, writes);
  }
  return pair.reader == pair.writer
             ? fmt::format("Transactions want the same rows of {} at {}.", pair.table, pair.reader)
             : fmt::format("{} reads the same rows of {} that {} writes.", pair.reader, pair.table,
                           writes);
}

/// From the scripts' solo plays. `advice` stands in where no change could be found that works.
MaybeFinding from_pairs(const Evidence& evidence, std::string_view cause,
                        const std::string& advice) {
  const Cell& cell = evidence.cell;
  Strings sentences;
  Strings tables;
  for (const ConflictPair& pair : cell.conflicts) {
    if (pair.cause != cause) continue;
    add_once(sentences, pair_words(pair));
    add_once(tables, pair.table);
  }
  if (sentences.empty()) return std::nullopt;
  // One change removes all the causes together, and the first of them gives its test.
  const bool has_remedy = !cell.remedy.empty() && cause != "same_rows";
  const std::string remedy = has_remedy ? "Remedy: " + cell.remedy + "." : advice;
  const auto words = [&](const std::string& causes) {
    return fmt::format("{}. {} {}", retry_words(cell), causes, remedy);
  };
  return Diagnosis{retries_per_commit(cell), words(join(sentences, " ")), words(sentences.front()),
                   has_remedy && cell.conflicts.front().cause == cause
                       ? vary(plan::try_axis, {"none", cell.remedy}, "none")
                       : Suggestion(),
                   join(tables, ",")};
}

/// Without solo plays, the server's statistics tell the tables but not the statements. A lock on a
/// table that nobody writes conflicts with nothing, and one on a table that is read by index comes
/// from many narrow locks being merged.
Strings locked_whole(const Evidence& evidence, bool by_scan) {
  const results::Summary& summary = evidence.cell.summary;
  const std::int64_t dependencies = summary.retries_by_cause.dependency;
  // Where transactions want the same row, they fail by concurrent update whatever the plan.
  if (!evidence.cell.conflicts.empty() || !evidence.are_many(dependencies) ||
      fraction(dependencies, summary.retries) < 0.75 ||
      fraction(dependencies, summary.ended()) < 0.25) {
    return {};
  }
  const std::int64_t ended = evidence.on_server(overall_counters(evidence.cell).ended());
  Strings tables;
  for (const TableActivity& table : evidence.observed.tables) {
    const double scans = fraction(table.seq_scans.value_or(0), ended);
    if (table.predicate_locked > 0 && fraction(table.rows_written.value_or(0), ended) >= 0.1 &&
        (by_scan ? scans >= 0.25 : table.seq_scans == 0)) {
      tables.push_back(table.name);
    }
  }
  return tables;
}

}  // namespace

MaybeFinding predicate_lock_seq_scan(const Evidence& evidence) {
  const results::TaskRecord* const task = evidence.task();
  const std::string advice = "If a query needs only a few rows, give it an index that it uses.";
  MaybeFinding finding = from_pairs(evidence, "seq_scan", advice);
  if (const Strings names = locked_whole(evidence, true); !names.empty()) {
    const Cell& cell = evidence.cell;
    const std::string text = fmt::format(
        "{}, {} of them for read/write dependencies. Sequential scans of {} take a predicate lock "
        "on the whole table, so even transactions on different rows conflict. {}",
        retry_words(cell),
        percent(fraction(cell.summary.retries_by_cause.dependency, cell.summary.retries)),
        in_a_list(names), advice);
    const std::string summary = fmt::format(
        "A sequential scan{} makes different rows conflict ({}). If a query needs only a few rows, "
        "add an index.",
        names == Strings{cell.task} ? "" : " of " + in_a_list(names), retry_words(cell));
    finding = Diagnosis{retries_per_commit(cell), text, summary, {}, join(names, ",")};
  }
  if (finding && task != nullptr && !task->indexed_task.empty())
    finding->test = vary(plan::task_axis, {task->name, task->indexed_task}, task->name);
  return finding;
}

MaybeFinding predicate_lock_promotion(const Evidence& evidence) {
  const std::string advice = "Read fewer rows, or raise the max_pred_locks settings.";
  const Strings names = locked_whole(evidence, false);
  if (names.empty()) return from_pairs(evidence, "promotion", advice);
  const std::string text =
      fmt::format("{}. Predicate locks on many rows of {} are promoted to the whole table. {}",
                  retry_words(evidence.cell), in_a_list(names), advice);
  return Diagnosis{retries_per_commit(evidence.cell), text, text, {}, join(names, ",")};
}

MaybeFinding index_page_conflict(const Evidence& evidence) {
  return from_pairs(evidence, "index_page",
                    "Spread the keys, or let a unique index and ON CONFLICT replace the read.");
}

MaybeFinding read_only_deferrable(const Evidence& evidence) {
  return from_pairs(
      evidence, "read_only",
      "With READ ONLY DEFERRABLE it takes none, but its wait to start may lower throughput.");
}

MaybeFinding same_rows(const Evidence& evidence) {
  if (retries_per_commit(evidence.cell) < 0.05) return std::nullopt;
  return from_pairs(evidence, "same_rows", "No index or setting removes such conflicts.");
}

bool has_needless_conflicts(const Evidence& evidence) {
  return predicate_lock_seq_scan(evidence) || predicate_lock_promotion(evidence) ||
         index_page_conflict(evidence) || read_only_deferrable(evidence);
}

}  // namespace pgconc::analysis
