#include "activity.hpp"

#include <fmt/core.h>

namespace pgconc::explore {
namespace {

constexpr std::size_t most_places_named = 3;

std::string empty_ones(const std::map<std::string, bool>& finds) {
  Strings places;
  for (const auto& [place, found] : finds) {
    if (!found) places.push_back(place);
  }
  if (places.size() > most_places_named) {
    const std::size_t more = places.size() - most_places_named;
    places.resize(most_places_named);
    places.back() += fmt::format(" and {} more", more);
  }
  return join(places, ", ");
}

}  // namespace

void Activity::note(const Play& play, std::size_t connection) {
  const Ending& ending = play.endings[connection];
  if (ending.kind == Ending::Kind::absent) return;
  was_played_ = true;
  has_committed_ = has_committed_ || ending.kind == Ending::Kind::committed;
  has_written_ = has_written_ || ending.wrote;
  if (!failure_ && ending.step < play.steps.size() && !play.steps[ending.step].error.empty())
    failure_ = play.steps[ending.step];
  for (const Step& step : play.steps) {
    if (step.connection != connection || !step.is_kept) continue;
    const SourceLocation& location = step.statement->location;
    const std::string place =
        fmt::format("{}:{}", location.file.substr(location.file.rfind('/') + 1), location.line);
    for (const std::string& tag : step.tags) {
      const Strings words = split(tag, ' ');
      const std::optional<std::int64_t> rows = to_integer(words.back());
      if (!rows) continue;
      constexpr std::string_view writes[] = {"INSERT", "UPDATE", "DELETE", "MERGE"};
      has_written_ = has_written_ || (*rows > 0 && contains(writes, words.front()));
      if (words.front() == "UPDATE") updates_[place] |= *rows > 0;
      if (step.statement->uses_tables) statements_[place] |= *rows > 0;
    }
  }
}

std::string Activity::idle_work(const Program& program) const {
  const auto has_found = [](const auto& entry) { return entry.second; };
  const std::string places = empty_ones(statements_);
  if (!has_written_ && !places.empty() &&
      std::none_of(statements_.begin(), statements_.end(), has_found))
    return fmt::format("none of its statements found a row ({})", places);
  if (const std::string idle = empty_ones(updates_); !idle.empty())
    return fmt::format("its UPDATE never found a row ({})", idle);
  if (has_written_ || !program.means_to_write) return {};
  return "it never changed a row" + (places.empty() ? "" : " (" + places + ")");
}

}  // namespace pgconc::explore
