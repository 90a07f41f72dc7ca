#include "crew.hpp"

#include <atomic>
#include <future>

namespace pgconc::explore {

struct Crew::Report {
  std::int64_t plays = 0;
  Experience experience;
  std::map<std::size_t, std::string> obstacles;
  std::exception_ptr failure;
  bool is_last = false;
};

void Crew::check_time() const {
  if (plays_ >= allowance_.plays || Clock::now() > allowance_.deadline) throw OutOfTime();
}

Crew::Report Crew::attempt(const Job& job, std::size_t number, Player& player,
                           std::int64_t plays) const {
  Judge judge(mix, player, experience_, {allowance_.deadline, plays});
  Report report;
  try {
    report.is_last = !job(number, judge);
  } catch (const Unplayable& refusal) {
    report.obstacles = refusal.obstacles;
  } catch (...) {
    report.failure = std::current_exception();
    report.is_last = true;
  }
  report.plays = judge.plays();
  report.experience = judge.take_experience();
  return report;
}

/// Fills in the reports up to the first that is the last, at least.
void Crew::share_out(const Job& job, std::vector<Report>& reports) {
  std::atomic<std::size_t> next = 0;
  std::atomic<std::int64_t> played = plays_;
  const auto take_job = [&](Player& player) {
    // Read before the job is taken, this counts only earlier ones.
    const std::int64_t left = allowance_.plays - played;
    const std::size_t number = next++;
    if (number >= reports.size()) return false;
    reports[number] = attempt(job, number, player, left);
    if (reports[number].is_last) next = reports.size();
    played += reports[number].plays;
    return true;
  };
  const auto help = [&](Player*& player) {
    try {
      player->get_ready();
    } catch (const std::exception&) {
      // As when the server has no room for another database. The others do its share.
      player = nullptr;
      return;
    }
    while (take_job(*player)) {
    }
  };
  std::vector<std::future<void>> helpers;
  do {
    const bool needs_help = helpers.empty() && Clock::now() >= reinforced_from_;
    for (std::size_t i = 1; needs_help && i < players_.size() && next + i < reports.size(); ++i) {
      if (players_[i] != nullptr)
        helpers.push_back(std::async(std::launch::async, help, std::ref(players_[i])));
    }
    if (progress) progress(played);
  } while (take_job(*players_[0]));
}

void Crew::run(std::size_t count, const Job& job, const std::function<void(std::size_t)>& keep) {
  std::vector<Report> reports(count);
  share_out(job, reports);
  for (std::size_t i = 0; i < reports.size(); ++i) {
    // It could not know how much the jobs beside it would take.
    if (const std::int64_t left = allowance_.plays - plays_; reports[i].plays > std::max(left, 0L))
      reports[i] = attempt(job, i, *players_[0], left);
    plays_ += reports[i].plays;
    if (reports[i].is_last) reports.resize(i + 1);
  }
  for (std::size_t i = 0; i < reports.size(); ++i) {
    experience_.add(reports[i].experience);
    for (const auto& [program, obstacle] : reports[i].obstacles) {
      if (!mix.is_left_out(program)) mix.operations[program]->obstacle = obstacle;
    }
    keep(i);
  }
  if (!reports.empty() && reports.back().failure) std::rethrow_exception(reports.back().failure);
}

}  // namespace pgconc::explore
