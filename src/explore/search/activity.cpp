#include "activity.hpp"

#include <fmt/core.h>

namespace pgconc::explore {
namespace {

constexpr std::size_t most_places_named = 3;

}  // namespace

void Activity::note(const Play& play, std::size_t connection) {
  const Ending& ending = play.endings[connection];
  has_committed_ |= ending.kind == Ending::Kind::committed;
  has_written_ |= ending.wrote;
  if (!failure_ && ending.step < play.steps.size() && !play.steps[ending.step].error.empty())
    failure_ = play.steps[ending.step];
  for (const Step& step : play.steps) {
    if (step.connection != connection || !step.is_kept) continue;
    const Footprint& footprint = step.statement->footprint;
    for (const std::string& tag : step.tags) {
      const std::string_view command = std::string_view(tag).substr(0, tag.find(' '));
      const std::optional<std::int64_t> count = rows_in(tag);
      if (!count || (footprint.reads.empty() && !footprint.is_opaque && command != "UPDATE"))
        continue;
      Rows& rows = rows_.emplace(step.number, Rows{step.statement}).first->second;
      rows.updates |= command == "UPDATE" || command == "MERGE";
      rows.were_found |= *count > 0;
      has_written_ |= *count > 0 && (rows.updates || command == "INSERT" || command == "DELETE");
    }
  }
}

void Activity::add(const Activity& other) {
  has_committed_ |= other.has_committed_;
  has_written_ |= other.has_written_;
  if (!failure_) failure_ = other.failure_;
  for (const auto& [number, rows] : other.rows_)
    rows_.emplace(number, rows).first->second.were_found |= rows.were_found;
}

std::string Activity::places_with_no_rows(bool only_updates) const {
  Strings places;
  for (const auto& [number, rows] : rows_) {
    if (!rows.were_found && (rows.updates || !only_updates))
      add_once(places, rows.statement->location.brief());
  }
  if (places.size() > most_places_named) {
    const std::size_t more = places.size() - most_places_named;
    places.resize(most_places_named);
    places.back() += fmt::format(" and {} more", more);
  }
  return join(places, ", ");
}

std::string Activity::idle_work(const OperationFacts& operation) const {
  const auto has_found = [](const auto& entry) { return entry.second.were_found; };
  const std::string places = places_with_no_rows(false);
  if (!has_written_ && !places.empty() && none_of(rows_, has_found))
    return fmt::format("none of its statements found a row ({})", places);
  if (const std::string idle = places_with_no_rows(true); !idle.empty())
    return fmt::format("its UPDATE never found a row ({})", idle);
  if (has_written_ || !operation.means_to_write) return {};
  return "it never changed a row" + (places.empty() ? "" : " (" + places + ")");
}

}  // namespace pgconc::explore
