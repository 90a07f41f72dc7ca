#include "routes.hpp"

#include "pgconc/app/recording.hpp"
#include "pgconc/base/ranges.hpp"

namespace pgconc::bench {

void Routes::add_recorded(const std::string& route) {
  if (contains(names_, route)) return;
  names_.push_back(route);
  patterns_.push_back(split(route, '/'));
}

std::size_t Routes::number_of(std::string_view action, std::string_view target) {
  std::string name = std::string(action) + " " + app::folded_path(target);
  const Strings parts = split(name, '/');
  const auto ids = [](const Strings& of) { return std::count(of.begin(), of.end(), ":id"); };
  const Strings* best = nullptr;
  for (const Strings& pattern : patterns_) {
    if (app::route_fits(pattern, parts) && (best == nullptr || ids(pattern) < ids(*best)))
      best = &pattern;
  }
  if (best != nullptr) return static_cast<std::size_t>(best - patterns_.data());
  if (names_.size() >= patterns_.size() + most_unrecorded && !contains(names_, name))
    name = "other routes";
  add_once(names_, name);
  return position_in(names_, name);
}

}  // namespace pgconc::bench
