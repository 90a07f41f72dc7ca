#include <fmt/format.h>

#include "../answer/findings.hpp"
#include "../answer/gaps.hpp"
#include "../server/alarm.hpp"
#include "pgconc/results/application.hpp"
#include "request_player.hpp"

namespace pgconc::explore {
namespace {

using namespace std::chrono_literals;
using Way = Pass::Way;
using Who = Pass::Who;

/// Double submits come first, since they show the most. A request takes a hundred times as long as
/// a script, so there are only pairs, and only pauses between statements.
constexpr Pass request_passes[] = {
    {Way::glance, 2, 0, 1, Who::twins},
    {Way::glance, 2, 1, 2, Who::twins},
    {Way::glance, 2, 0, 1, Who::rivals},
    {Way::glance, 2, 2, 6, Who::twins},
    {Way::glance, 2, 0, 1, Who::writers},

    {Way::splits, 2, 0, 1},
    {Way::glance, 2, 1, 4, Who::rivals},
    {Way::splits, 2, 1, 6, Who::twins},
    {Way::splits, 2, 1, 4, Who::rivals},
    {Way::splits, 2, 6, 20, Who::twins},
    {Way::splits, 2, 1, 2},
};
constexpr auto passes_for_writers_alone =
    passes_through(Way::glance, 2, 0, Who::writers, request_passes);
constexpr auto passes_for_every_pause = passes_through(Way::splits, 2, 0, Who::all, request_passes);
const SearchPlan plan_for_requests{{std::begin(request_passes), std::end(request_passes)},
                                   passes_through(Way::splits, 2, 1, Who::rivals, request_passes),
                                   2,
                                   true};

/// Some clocks have whole seconds.
constexpr Duration time_for_clocks = 1100ms;
/// Of the budget, for the play in progress and for ending the application.
constexpr int reserved_share = 30;

Trial alone(std::size_t kind) {
  return {{{kind}}, {Focus::Kind::near, 0}, {0}};
}

class RequestExplorer {
 public:
  RequestExplorer(const RequestInquiry& inquiry, site::ServersUnderTest& servers, const Stop& stop)
      : inquiry_(inquiry), alarm_(stop), mix_(start(servers), inquiry.folder), crew_(mix_, hire()) {
    mix_.shows_values = inquiry.shows_values;
    for (const std::string& level : inquiry.levels) {
      Assignment& uniform = levels_.emplace_back();
      for (std::size_t kind = 0; kind < mix_.operations.size(); ++kind)
        uniform.push_back({kind, position_in(plan::isolation_levels(), level)});
    }
  }

  ~RequestExplorer() {
    for (RequestPlayer& player : players_) player.end();
  }

  results::Exploration run() {
    const Duration reserve = inquiry_.limits.budget / reserved_share;
    const TimePoint deadline = inquiry_.start + inquiry_.limits.budget - reserve;
    alarm_.set(deadline + reserve / 2);
    crew_.end_at({deadline, inquiry_.limits.plays});
    const std::optional<std::string> failure = failure_of([&] {
      meet();
      for (; passes_ < plan_for_requests.passes.size(); ++passes_) {
        if (passes_ == passes_for_writers_alone) meet_readers();
        mix_.wants_news = passes_ < passes_for_every_pause;
        search_.examine(levels_, passes_);
        tell_findings();
      }
    });
    results::Exploration exploration = describe();
    exploration.error = failure;
    exploration.elapsed_ms = to_milliseconds(Clock::now() - inquiry_.start);
    return exploration;
  }

 private:
  Catalog start(site::ServersUnderTest& servers) {
    for (site::ServerUnderTest& server : servers)
      players_.emplace_back(inquiry_.commands, server, alarm_.stop());
    for (std::size_t i = 0; i < instances_needed; ++i) {
      for (RequestPlayer& player : players_) player.await_instance(i);
    }
    return players_.front().read_tables();
  }

  std::vector<Player*> hire() {
    std::vector<Player*> players;
    for (RequestPlayer& player : players_) {
      player.take_up(mix_);
      players.push_back(&player);
    }
    return players;
  }

  /// Plays each kind of writer alone twice, to learn what varies.
  void meet() {
    const std::size_t kinds = mix_.operations.size();
    std::vector<std::shared_ptr<const Play>> firsts(kinds);
    const auto first_play = [&](std::size_t kind, Judge& judge) {
      if (mix_.operation(kind).footprint.is_writer()) firsts[kind] = judge.serial(alone(kind), {0});
      return true;
    };
    crew_.run(kinds, first_play, [](std::size_t) {});
    alarm_.stop().sleep_for(time_for_clocks);
    const auto second_play = [&](std::size_t kind, Judge& judge) {
      if (firsts[kind]) judge.meet(alone(kind), firsts[kind].get());
      return true;
    };
    crew_.run(kinds, second_play, [](std::size_t) {});
    mix_.find_encounters(crew_.experience().common_noise);
    has_met_ = true;
    const auto pairs = static_cast<std::int64_t>(search_.pairs_of(levels_.front()).size());
    crew_.progress = [this, pairs](std::int64_t plays) {
      tell_findings();
      if (inquiry_.progress)
        inquiry_.progress({inquiry_.name, std::min(search_.pairs_begun(), pairs), pairs, plays});
    };
  }

  /// So that one which cannot be played again is named.
  void meet_readers() {
    const auto play = [&](std::size_t kind, Judge& judge) {
      if (!mix_.operation(kind).footprint.is_writer()) judge.serial(alone(kind), {0});
      return true;
    };
    crew_.run(mix_.operations.size(), play, [](std::size_t) {});
  }

  void tell_findings() {
    if (std::exchange(races_told_, search_.race_count()) == search_.race_count()) return;
    for (const Trouble& trouble : troubles_in(levels_, search_)) {
      if (told_.insert(trouble.cause.key).second) inquiry_.finding(summary_of(trouble, mix_));
    }
  }

  /// A failure that becomes a conflict, which fails the request all the same, is not gone.
  void add_reactions(const Trouble& trouble, results::RaceFinding& finding) const {
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      if (contains(finding.levels, inquiry_.levels[level])) continue;
      std::optional<Ending> loser;
      for (const Race* race : trouble.races.begin()->second) {
        Trial trial = race->trial;
        for (Member& member : trial.members) member = levels_[level][member.program];
        if (!loser) loser = mix_.loser_of(trial);
      }
      if (!loser) continue;
      finding.reactions.push_back({inquiry_.levels[level], loser->has_retried, loser->status});
      if (!trouble.cause.is_wrong_data() && (loser->status >= 500 || loser->status == 0) &&
          finding.gone_at == inquiry_.levels[level])
        finding.gone_at.reset();
    }
  }

  std::string shared_with_poller(const OperationFacts& kind) const {
    for (const auto& [number, table] : mix_.catalog.tables) {
      if (mix_.surroundings.idle_tables.count(table.name) + mix_.job_tables.count(table.root) > 0 &&
          kind.footprint.writes.count(table.root) > 0)
        return fmt::format(
            "it writes {}, which also changes with no request, and so could not be compared",
            table.name);
    }
    return {};
  }

  void add_gaps_and_choices(results::Exploration& exploration) const {
    const Strings unreached = lack_of_time(levels_, mix_, search_, exploration);
    Tables caches;
    for (const OperationFacts* kind : mix_.operations) {
      if (kind->obstacle != fills_cache) continue;
      caches.insert(kind->footprint.writes.begin(), kind->footprint.writes.end());
      add_once(exploration.notes, fmt::format("Not played: what {} writes to {}. It does so only "
                                              "at first, as when it fills a cache.",
                                              kind->name, join(kind->footprint.writes, ", ")));
    }
    std::set<std::string> untested;
    for (std::size_t kind = 0; kind < mix_.operations.size(); ++kind) {
      const OperationFacts& own = mix_.operation(kind);
      add_once(exploration.scripts, own.name);
      if (own.obstacle == fills_cache) continue;
      for (const std::string& reason :
           {own.obstacle, has_met_ ? unreached[kind] : "the search ended before it was played",
            crew_.experience().blind_spot(kind, mix_, caches), shared_with_poller(own)}) {
        if (!reason.empty() && untested.insert(own.name).second)
          exploration.add_untested({own.name, reason});
      }
    }
    for (const auto& [route, status] : mix_.best_statuses) {
      if (status >= 400 && untested.insert(route).second)
        exploration.add_untested({route, fmt::format("it never succeeded in the recording ({})",
                                                     results::status_words(status))});
    }
    if (!mix_.has_writer)
      exploration.add_untested({exploration.task, "no recorded request changed a row"});
    if (mix_.surroundings.is_cut_short)
      exploration.add_untested(
          {exploration.task, "its recording ended early, so requests may be missing"});
    if (const auto pairs = mix_.pairs_with_no_start(); !pairs.empty()) {
      const auto count = static_cast<std::int64_t>(pairs.size());
      exploration.pairs_played = std::max<std::int64_t>(exploration.pairs_played - count, 0);
      exploration.notes.push_back(fmt::format(
          "Not played: {}, such as {} and {}. No rows were found from which both requests work, as "
          "when one needs the other first.",
          counted(count, "pair"), mix_.operation(pairs[0].first).name,
          mix_.operation(pairs[0].second).name));
    }
    if (passes_ < passes_for_every_pause)
      exploration.add_untested({exploration.task, "the search ended before every pause was tried"});
    exploration.covered = passes_ < passes_for_every_pause ? 0 : 2;
    for (std::size_t i = 0; i < levels_.size() && exploration.untested.empty(); ++i) {
      if (search_.has_anomaly(levels_[i])) continue;
      exploration.lowest.emplace();
      for (const std::string& route : exploration.scripts)
        exploration.lowest->emplace(route, inquiry_.levels[i]);
      return;
    }
  }

  results::Exploration describe() {
    results::Exploration exploration{inquiry_.name};
    exploration.requests = mix_.requests;
    add_findings(inquiry_.levels, levels_, crew_, search_, exploration,
                 [this](const Trouble& trouble, results::RaceFinding& finding) {
                   add_reactions(trouble, finding);
                 });
    add_gaps_and_choices(exploration);
    add_missing_transactions(levels_.back(), mix_, search_, exploration);
    exploration.ended = passes_ == plan_for_requests.passes.size();
    exploration.hides_values = !inquiry_.shows_values;
    if (mix_.book.names_level()) {
      exploration.notes.emplace_back(
          "The application names its own isolation level. Where it does, it keeps it in each row.");
    }
    return exploration;
  }

  const RequestInquiry& inquiry_;
  Alarm alarm_;
  std::deque<RequestPlayer> players_;
  RecordedMix mix_;
  Crew crew_;
  Search search_{crew_, mix_, plan_for_requests, 0, 2};
  std::vector<Assignment> levels_;
  std::size_t passes_ = 0;  ///< that are complete
  bool has_met_ = false;
  std::size_t races_told_ = 0;
  std::set<std::string> told_;  ///< the keys of causes
};

}  // namespace

results::Exploration explore_requests(const RequestInquiry& inquiry,
                                      site::ServersUnderTest& servers, const Stop& stop) {
  return RequestExplorer(inquiry, servers, stop).run();
}

}  // namespace pgconc::explore
