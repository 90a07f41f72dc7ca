#pragma once

#include <map>

#include "pgconc/base/files.hpp"
#include "pgconc/bench/transaction_log.hpp"

namespace pgconc::bench {

/// One file of a transaction log, in pgbench's format.
class TransactionLogFile {
 public:
  using Time = std::chrono::microseconds;  ///< since 1970

  /// Creates or empties it. `options` and `load` must outlive it. Throws `RunError`.
  TransactionLogFile(std::string path, const TransactionLogOptions& options,
                     const plan::Load& load);

  /// Before all else. Intervals begin with the second that holds `time`.
  void start(Time time) { interval_start_ = std::chrono::floor<std::chrono::seconds>(time); }
  void add(const engine::EndedTransaction& transaction, Time end);
  /// Writes the transactions so far, or the intervals that have ended by `time`.
  void write(Time time);

  const std::string& path() const { return path_; }
  /// Why a write failed; empty if none has. Nothing is written after that.
  const std::string& failure() const { return failure_; }

 private:
  void add_line(const engine::EndedTransaction& transaction, Time end);
  void add_line(const TransactionTotals& totals);

  std::string path_;
  const TransactionLogOptions& options_;
  const plan::Load& load_;
  Descriptor descriptor_;
  std::string text_;
  std::string failure_;
  Time interval_start_{};  ///< of the earliest that is not yet written
  std::map<Time, TransactionTotals> intervals_;
};

}  // namespace pgconc::bench
