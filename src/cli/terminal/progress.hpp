#pragma once

#include "../commands/checkpoint.hpp"
#include "pgconc/base/guarded.hpp"
#include "pgconc/base/ticker.hpp"
#include "pgconc/bench/bench.hpp"

namespace pgconc::cli {

/// "36 runs will take about 3 min 00 s, plus set-up."
std::string describe_length(const bench::Job& job);

/// On a terminal, one line with the time remaining and the run's live figures; otherwise a plain
/// line for each run.
class Progress final : public bench::Listener {
 public:
  /// With `line_interval`, it also prints the live figures that often, wherever they go. With
  /// `checkpoint`, it saves the results as they come.
  Progress(const bench::Job& job, std::optional<Duration> line_interval,
           Checkpoint* checkpoint = nullptr);
  ~Progress() override;

  void runs_planned(const std::map<std::size_t, std::int64_t>& goals) override;
  void run_begins(const results::Results& results, std::size_t cell) override;
  std::optional<Duration> progress_interval() const override;
  void run_goes_on(const results::LiveFigures& figures) override;
  void loading(const std::string& what, double done) override;
  void checking(const std::string& task) override;
  void warn(const std::string& text) override;
  void run_ended(const results::Results& results, std::size_t cell) override;

 private:
  /// Of the runs still to come, the current one included; nothing before there is a basis.
  std::optional<Duration> estimate(const results::Results& results) const;
  std::int64_t runs_left(const results::Results& results, std::size_t index) const;
  void draw();

  const bench::Job& job_;
  std::optional<Duration> line_interval_;
  Checkpoint* checkpoint_;
  std::vector<std::optional<Duration>> latest_;  ///< each cell's last run, with set-up and checks
  std::vector<std::int64_t> goals_;
  std::set<std::string> warnings_;
  std::map<std::size_t, std::int64_t> check_failures_;  ///< of each cell, before its latest run
  std::int64_t done_ = 0;
  std::int64_t total_ = 0;
  TimePoint run_start_;
  TimePoint load_start_;
  TimePoint load_shown_;

  Mutex mutex_;
  std::string position_ GUARDED_BY(mutex_);
  std::string label_ GUARDED_BY(mutex_);
  std::string figures_ GUARDED_BY(mutex_);
  std::string loading_ GUARDED_BY(mutex_);
  std::optional<TimePoint> expected_end_ GUARDED_BY(mutex_);
  std::optional<Ticker> ticker_;
};

}  // namespace pgconc::cli
