#include "progress.hpp"

#include <fmt/core.h>

#include "console.hpp"
#include "pgconc/results/application.hpp"

namespace pgconc::cli {
namespace {

using namespace std::chrono_literals;

std::string time_left(Duration left) {
  const std::int64_t seconds =
      std::max<std::int64_t>(std::chrono::ceil<std::chrono::seconds>(left).count(), 1);
  if (seconds < 100) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min {:02} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {:02} min", seconds / 3600, seconds / 60 % 60);
}

std::int64_t count_check_failures(const results::Cell& cell) {
  std::int64_t failures = 0;
  for (const results::Check& check : cell.checks) failures += check.failed_runs;
  return failures;
}

/// Of the cell's latest run alone.
std::string outcome(const results::Cell& cell, std::int64_t earlier_check_failures) {
  if (cell.status == results::Status::failed) return "failed";
  const results::Run& run = cell.runs.back();
  return fmt::format("{} ms, {} {}{}", with_commas(run.elapsed_ms),
                     with_commas(run.tps, run.tps < 10 ? 2 : 0),
                     results::runs_application(cell) ? "requests/s" : "tps",
                     count_check_failures(cell) > earlier_check_failures ? ", check failed" : "");
}

std::string details(const results::Run& run) {
  return fmt::format(
      "  {} committed, {} rolled back, {} failed, {} retries; pgconc used {} ms of CPU",
      run.committed, run.rolled_back, run.failed, run.retries,
      with_commas(run.client_cpu_us / 1000, 1));
}

std::string live_words(const results::LiveFigures& figures, bool of_requests) {
  Strings parts = {"warming up"};
  if (const std::optional<results::SeriesPoint>& recent = figures.recent) {
    const auto digits = [](double number) {
      return with_commas(number, number > 0 && number < 100 ? (number < 1 ? 2 : 1) : 0);
    };
    parts = {digits(recent->tps()) + (of_requests ? " requests/s" : " tps"),
             recent->p99_ms ? "p99 " + digits(*recent->p99_ms) + " ms" : "no p99",
             counted(recent->retries, "retry", "retries"),
             counted(recent->failed + recent->unknown, "failed", "failed")};
    if (of_requests) parts.erase(parts.begin() + 2);
  }
  if (figures.backlog) parts.push_back("backlog " + with_commas(*figures.backlog));
  return join(parts, ", ");
}

}  // namespace

std::string describe_length(const bench::Job& job) {
  // Nothing has been measured yet, so the message names this assumption.
  constexpr double assumed_tps = 2000;
  const std::int64_t each = job.strategy->most_runs(job.options.repetitions);
  std::int64_t runs = 0;
  double seconds = 0;
  bool is_assumed = false;
  for (const plan::PlannedCell& cell : job.plan.cells) {
    if (!cell.skip_reason.empty()) continue;
    const plan::Load& load = cell.load;
    const plan::Limits& limits = load.limits;
    const double count =
        static_cast<double>(load.clients) * static_cast<double>(limits.transactions);
    runs += each;
    seconds +=
        static_cast<double>(each) * (limits.duration ? to_seconds(limits.warmup + *limits.duration)
                                                     : count / load.rate.value_or(assumed_tps));
    is_assumed = is_assumed || (!limits.duration && !load.rate);
  }
  const bool is_bound = job.is_open_ended();
  const std::optional<Duration>& spare = job.options.time_with_spare_rounds;
  const std::string more =
      spare && seconds < to_seconds(*spare) * 0.7
          ? fmt::format(" Noisy cells get more, within {} in all.", time_left(*spare))
          : "";
  return fmt::format("{}{} will take {} {}{}, plus set-up.{}", is_bound ? "Up to " : "",
                     counted(runs, "run"), is_bound ? "at most" : "about",
                     time_left(from_seconds(std::min(seconds, 1e9))),
                     is_assumed ? fmt::format(" at {} tps", with_commas(assumed_tps)) : "", more);
}

Progress::Progress(const bench::Job& job, std::optional<Duration> line_interval,
                   Checkpoint* checkpoint)
    : job_(job),
      line_interval_(line_interval),
      checkpoint_(checkpoint),
      latest_(job.plan.cells.size()),
      goals_(latest_.size(), job.options.repetitions) {
  if (has_status_line()) ticker_.emplace(500ms, [this] { draw(); });
}

Progress::~Progress() {
  ticker_.reset();
  show_status("");
}

void Progress::runs_planned(const std::map<std::size_t, std::int64_t>& goals) {
  latest_.resize(job_.plan.cells.size());
  goals_.resize(latest_.size());
  for (const auto& [cell, goal] : goals) goals_[cell] = goal;
}

void Progress::run_begins(const results::Results& results, std::size_t cell) {
  run_start_ = Clock::now();
  std::int64_t left = 0;
  for (std::size_t i = 0; i < goals_.size(); ++i) left += runs_left(results, i);
  total_ = done_ + std::max<std::int64_t>(left, 1);
  {
    const MutexLock lock(mutex_);
    loading_.clear();  // a load that failed never reached its end
    figures_.clear();
    label_ = report::describe_cell(results, results.cells[cell]);
    position_ = fmt::format("[{}/{}]", done_ + 1, total_);
    const std::optional<Duration> remaining = left > 0 ? estimate(results) : std::nullopt;
    expected_end_ = remaining ? std::optional(run_start_ + *remaining) : std::nullopt;
  }
  if (ticker_) draw();
}

std::optional<Duration> Progress::progress_interval() const {
  return line_interval_ || !ticker_ ? line_interval_ : std::optional<Duration>(1s);
}

void Progress::run_goes_on(const results::LiveFigures& figures) {
  const std::string words = (job_.processes->has_launcher() ? "on rank 0, " : "") +
                            live_words(figures, job_.tasks.front().scripts.empty());
  const MutexLock lock(mutex_);
  figures_ = words;
  if (!line_interval_) return;
  const std::optional<results::SeriesPoint>& recent = figures.recent;
  const std::string time =
      recent ? with_commas((recent->start_ms + recent->length_ms) / 1000, 1) + " s, " : "";
  print_requested(fmt::format("progress: {}{}  {} {}", time, words, position_, label_));
}

void Progress::loading(const std::string& what, double done) {
  const TimePoint now = Clock::now();
  const std::string line = done < 1 ? fmt::format("Loading {}: {:.0f}%", what, done * 100) : "";
  {
    const MutexLock lock(mutex_);
    loading_ = line;
  }
  if (done == 0) {
    load_start_ = load_shown_ = now;
  } else if (done == 1) {
    print_progress(fmt::format("Loaded {} in {:.2f} s", what, to_seconds(now - load_start_)));
    run_start_ = now;  // later runs will not take this long
  } else if (!ticker_ && now - load_shown_ > 2s) {
    print_progress(line);
    load_shown_ = now;
  }
}

void Progress::checking(const std::string& task) {
  const std::string line = "Checking all the tables of " + task;
  if (!ticker_) return print_progress(line);
  const MutexLock lock(mutex_);
  label_ = line;
  figures_.clear();
  expected_end_.reset();
}

void Progress::warn(const std::string& text) {
  if (warnings_.insert(text).second) print_warning(text);
}

void Progress::run_ended(const results::Results& results, std::size_t cell) {
  if (checkpoint_ != nullptr) checkpoint_->save_if_due(results);
  latest_[cell] = Clock::now() - run_start_;
  const results::Cell& ended = results.cells[cell];
  const std::string line =
      fmt::format("[{}/{}] {}: {}", ++done_, total_, report::describe_cell(results, ended),
                  outcome(ended, check_failures_[cell]));
  check_failures_[cell] = count_check_failures(ended);
  ticker_ ? print_detail(line) : print_progress(line);
  if (ended.status != results::Status::failed && !results::runs_application(ended))
    print_detail(details(ended.runs.back()));
}

std::int64_t Progress::runs_left(const results::Results& results, std::size_t index) const {
  const results::Cell& cell = results.cells[index];
  if (cell.status == results::Status::failed || cell.status == results::Status::skipped) return 0;
  return std::max<std::int64_t>(goals_[index] - static_cast<std::int64_t>(cell.runs.size()), 0);
}

std::optional<Duration> Progress::estimate(const results::Results& results) const {
  Duration sum{};
  std::int64_t known = 0;
  for (const std::optional<Duration>& time : latest_) {
    sum += time.value_or(Duration::zero());
    known += time ? 1 : 0;
  }
  double seconds = 0;
  for (std::size_t i = 0; i < latest_.size(); ++i) {
    const plan::Limits& limits = job_.plan.cells[i].load.limits;
    if (!limits.duration && known == 0) return std::nullopt;
    const Duration guess = limits.duration ? limits.warmup + *limits.duration : sum / known;
    seconds += to_seconds(latest_[i].value_or(guess)) * static_cast<double>(runs_left(results, i));
  }
  return from_seconds(std::min(seconds, 1e9));
}

void Progress::draw() {
  const MutexLock lock(mutex_);
  if (!loading_.empty()) return show_status(loading_);
  if (label_.empty()) return;
  const std::string left = expected_end_ ? time_left(*expected_end_ - Clock::now()) + " left" : "";
  // The label comes last, since the end of a long line is cut.
  Strings parts = {one_line(position_ + " " + left), figures_, label_};
  if (figures_.empty()) parts.erase(parts.begin() + 1);
  show_status(join(parts, " | "));
}

}  // namespace pgconc::cli
