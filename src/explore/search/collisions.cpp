#include "collisions.hpp"

#include <fmt/core.h>

#include "../play/shown_values.hpp"
#include "sampled_rows.hpp"

namespace pgconc::explore {
namespace {

constexpr std::size_t most_landmarks = 4;
constexpr int scattered_foci = 5;

/// Whether the draw, counted from 0 up to `draws`, gets its second value in that transaction.
using Pattern = std::function<bool(std::size_t transaction, int draw, int draws)>;

std::vector<Pattern> patterns(int most_draws) {
  std::vector<Pattern> all = {
      [](std::size_t, int, int) { return false; },
      // The same two rows in opposite orders, as for a deadlock.
      [](std::size_t transaction, int draw, int) { return (transaction + draw) % 2 == 1; },
      // Two rows of one group, as for a write skew.
      [](std::size_t transaction, int draw, int draws) {
        return draw == draws - 1 && transaction % 2 == 1;
      },
      [](std::size_t, int draw, int) { return draw % 2 == 1; },
  };
  for (int only = 0; only < most_draws; ++only) {
    all.emplace_back([only](std::size_t transaction, int draw, int) {
      return draw == only && transaction % 2 == 1;
    });
  }
  return all;
}

/// The numbers that a script compares a column with. Another's draws should reach them.
void add_constants(const Program& program, std::vector<std::int64_t>& constants) {
  for (const script::Command& command : program.script().commands) {
    if (command.kind != script::Command::Kind::sql) continue;
    for (const sql::Statement& statement : command.sql.statements()) {
      bool is_condition = false;
      for (std::size_t i = 1; i < statement.tokens.size(); ++i) {
        const sql::Token& token = statement.tokens[i];
        is_condition = is_condition || token.is("where");
        const std::optional<std::int64_t> number = to_integer(token.text);
        if (is_condition && number && statement.tokens[i - 1].is("=")) add_once(constants, *number);
      }
    }
  }
}

/// Syntax errors, unknown names and the like, which no inputs would cure. Empty if it has none.
std::string lasting_error(const Play& play, const Player& player) {
  for (const Step& step : play.steps) {
    // A policy may refuse one row, and take another.
    if ((!starts_with(step.sqlstate, "42") || step.sqlstate == "42501") && step.sqlstate != "0A000")
      continue;
    if (step.statement == nullptr) continue;
    const bool may_need_pasting =
        player.question().protocol != plan::Protocol::simple &&
        (step.statement->parts.size() > 1 || step.statement->needs_pasting ||
         (step.sqlstate != "42P01" && step.sqlstate != "42703" && !step.values->empty()));
    return fmt::format("{}: {} (SQLSTATE {}){}", step.statement->location.text(),
                       shown_error(step, player), step.sqlstate,
                       may_need_pasting ? ". If pgbench runs this script, try -M simple" : "");
  }
  return {};
}

}  // namespace

Focus Collisions::with_rows(Focus focus, const Members& members) {
  std::vector<const Program*> programs;
  for (const Member& member : members) add_once(programs, &player_.program(member.program));
  focus.rows = rows_that_share_values(
      programs, Random::derive(Random::derive(seed_, focus.value), static_cast<int>(focus.kind)));
  return focus;
}

Trial Collisions::alone(std::size_t program, const Focus& focus) {
  return {{{program}}, with_rows(focus, {{program}}), {0}};
}

/// Returns how much it did.
std::int64_t Collisions::try_alone(std::size_t program, const Focus& focus) try {
  const std::shared_ptr<const Play> play = judge_.serial(alone(program, focus), {0});
  player_.leave_out(program, lasting_error(*play, player_));
  draws_[program] = std::min(std::max(draws_[program], play->endings[0].draws), most_picks);
  lows_.insert(play->lows.begin(), play->lows.end());
  if (play->endings[0].kind != Ending::Kind::committed) return 0;
  return 1 + static_cast<std::int64_t>(play->changes.size()) +
         std::count_if(play->steps.begin(), play->steps.end(),
                       [](const Step& step) { return !step.rows.rows.empty(); });
} catch (const Unplayable&) {
  return 0;
}

void Collisions::introduce(std::size_t program) try {
  judge_.meet(alone(program, foci_.front()));
} catch (const Unplayable&) {
  // The others go on without it.
}

void Collisions::meet(const std::vector<std::size_t>& programs) {
  std::vector<std::int64_t> landmarks;
  for (const std::size_t program : programs) {
    try_alone(program, {});
    add_constants(player_.program(program), landmarks);
  }
  // Ranges that start at different values overlap from the later start on.
  landmarks.insert(landmarks.begin(), lows_.begin(), lows_.end());
  std::vector<Focus> foci = {{}, {Focus::Kind::ends}};
  std::set<std::int64_t> taken;
  for (const std::int64_t value : landmarks) {
    if (!lows_.empty() && value > *lows_.begin() && taken.size() < most_landmarks &&
        taken.insert(value).second) {
      foci.push_back({Focus::Kind::near, value});
    }
  }
  foci.push_back({Focus::Kind::near, INT64_MAX});
  for (int i = 0; i < scattered_foci; ++i)
    foci.push_back({Focus::Kind::scattered, static_cast<std::int64_t>(Random::derive(seed_, i))});
  std::multimap<std::int64_t, Focus, std::greater<>> ranked;
  for (const Focus& focus : foci) {
    std::int64_t work = 0;
    for (const std::size_t program : programs) work += try_alone(program, focus);
    ranked.emplace(work, focus);
  }
  for (const auto& entry : ranked) foci_.push_back(entry.second);
  for (const std::size_t program : programs) introduce(program);
}

void Collisions::meet_version(std::size_t program, std::size_t original) {
  draws_[program] = draws_[original];
  for (const Focus& focus : foci_) try_alone(program, focus);
  introduce(program);
}

std::vector<Trial> Collisions::trials(const Members& members, std::size_t count) {
  int most_draws = 0;
  for (const Member& member : members) most_draws = std::max(most_draws, draws_[member.program]);
  std::vector<Trial> all;
  std::set<std::pair<std::size_t, std::vector<Picks>>> seen;
  std::map<std::size_t, Focus> foci;
  const auto add = [&](std::size_t focus, const Pattern& pattern) {
    std::vector<Picks> picks(members.size());
    for (std::size_t i = 0; i < members.size(); ++i) {
      const int draws = draws_[members[i].program];
      for (int draw = 0; draw < draws; ++draw)
        picks[i] |= static_cast<Picks>(pattern(i, draw, draws) ? 1U << draw : 0U);
    }
    focus = most_draws == 0 ? 0 : focus % foci_.size();
    if (all.size() == count || !seen.emplace(focus, picks).second) return;
    if (foci.count(focus) == 0) foci[focus] = with_rows(foci_[focus], members);
    all.push_back({members, foci[focus], std::move(picks)});
  };
  const std::vector<Pattern> fixed = patterns(most_draws);
  for (std::size_t i = 0; i < std::max(fixed.size(), foci_.size() + 1); ++i) {
    if (i < fixed.size()) add(0, fixed[i]);
    if (i >= 2) add(i - 1, fixed[0]);
    if (i >= 4) add(i - 3, fixed[1]);
  }
  Random random(seed_);
  const Pattern any = [&](std::size_t, int, int) { return random.up_to(1) == 1; };
  for (std::size_t tries = 0; tries < 8 * count && all.size() < count; ++tries)
    add(tries % 2 == 0 ? 0 : random.up_to(foci_.size() - 1), any);
  return all;
}

}  // namespace pgconc::explore
