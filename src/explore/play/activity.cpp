#include "activity.hpp"

#include <fmt/core.h>

namespace pgconc::explore {
namespace {

constexpr std::size_t most_places_named = 3;

std::string empty_ones(const std::map<std::string, bool>& finds, const Program& program) {
  Strings places;
  for (const auto& [where, found] : finds) {
    if (!found) add_once(places, program.place_of(where));
  }
  if (places.size() > most_places_named) {
    const std::size_t more = places.size() - most_places_named;
    places.resize(most_places_named);
    places.back() += fmt::format(" and {} more", more);
  }
  return join(places, ", ");
}

}  // namespace

void Activity::note(const Play& play, std::size_t connection, const Catalog& catalog) {
  const Ending& ending = play.endings[connection];
  if (ending.kind == Ending::Kind::absent) return;
  was_played_ = true;
  has_committed_ = has_committed_ || ending.kind == Ending::Kind::committed;
  has_written_ = has_written_ || ending.wrote;
  if (!failure_ && ending.step < play.steps.size() && !play.steps[ending.step].error.empty())
    failure_ = play.steps[ending.step];
  for (const Step& step : play.steps) {
    if (step.connection != connection || !step.is_kept) continue;
    const std::vector<sql::Statement>& parts = step.statement->parts;
    const bool has_tables = std::any_of(
        parts.begin(), parts.end(), [&](const auto& part) { return uses_tables(part, catalog); });
    for (const std::string& tag : step.tags) {
      const Strings words = split(tag, ' ');
      const std::optional<std::int64_t> rows = to_integer(words.back());
      if (!rows) continue;
      constexpr std::string_view writes[] = {"INSERT", "UPDATE", "DELETE", "MERGE"};
      has_written_ = has_written_ || (*rows > 0 && contains(writes, words.front()));
      if (words.front() == "UPDATE") updates_[step.statement->location.text()] |= *rows > 0;
      if (has_tables) statements_[step.statement->location.text()] |= *rows > 0;
    }
  }
}

std::string Activity::idle_work(const Program& program) const {
  const auto has_found = [](const auto& entry) { return entry.second; };
  const std::string places = empty_ones(statements_, program);
  if (!has_written_ && !places.empty() &&
      std::none_of(statements_.begin(), statements_.end(), has_found))
    return fmt::format("none of its statements found a row ({})", places);
  if (const std::string idle = empty_ones(updates_, program); !idle.empty())
    return fmt::format("its UPDATE never found a row ({})", idle);
  if (has_written_ || !program.means_to_write) return {};
  return "it never changed a row" + (places.empty() ? "" : " (" + places + ")");
}

}  // namespace pgconc::explore
