#include "pgconc/engine/trail.hpp"

#include <filesystem>

namespace pgconc::engine {
namespace {

/// The victim of a deadlock hears of it first, but its thread may be slow to wake.
constexpr Duration lately = std::chrono::milliseconds(30);

std::optional<std::int64_t> first_number_in(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  text.remove_prefix(std::min(text.find_first_of(digits), text.size()));
  return to_integer(text.substr(0, text.find_first_not_of(digits)));
}

std::string lock_in(std::string_view line) {
  const auto has = [&](std::string_view words) { return has_text(line, words); };
  if (has("advisory lock")) return "advisory";
  return has(" on relation ") ? "table" : "row";
}

/// The server names the table of a row, in quotes. For any other lock, the statement may.
std::string table_in(std::string_view context, const WorkloadStatement& statement) {
  const Strings parts = split(split(context, '\n').front(), '"');
  if (parts.size() == 3 && contains(parts[0], '(')) return parts[1];
  return split(sql::table_clause(statement.sql), ' ').back();
}

}  // namespace

std::vector<std::size_t> Trail::recent() const {
  std::vector<std::size_t> numbers;
  for (std::size_t count = count_.load(relaxed); count > 0 && numbers.size() < entries_.size();
       --count)
    numbers.push_back(entries_[(count - 1) % entries_.size()].statement.load(relaxed));
  return numbers;
}

std::optional<double> Trail::latest_ms() const {
  const Entry& entry = entries_[(count_.load(relaxed) - 1) % entries_.size()];
  const TimePoint sent = entry.sent.load(relaxed);
  if (sent == TimePoint() || entry.answered.load(relaxed) != TimePoint::max()) return std::nullopt;
  return to_milliseconds(Clock::now() - sent);
}

std::optional<std::size_t> Trail::longest_lately() const {
  const TimePoint now = Clock::now();
  std::optional<std::size_t> found;
  Duration longest = Duration::min();
  for (const Entry& entry : entries_) {
    const TimePoint sent = entry.sent.load(relaxed);
    const TimePoint answered = std::min(entry.answered.load(relaxed), now);
    if (sent == TimePoint() || answered < now - lately || answered - sent <= longest) continue;
    longest = answered - sent;
    found = entry.statement.load(relaxed);
  }
  return found;
}

const Trail* trail_of(const Trails& trails, std::int64_t pid) {
  auto* const found = first_where(trails, [&](const Trail* trail) { return trail->pid == pid; });
  return found == nullptr ? nullptr : *found;
}

results::Party party_at(const WorkloadStatement& statement, const std::string& role) {
  const std::filesystem::path file = statement.location.file;
  const bool is_tasks_only = starts_with(file.string(), "sql/tasks/") && file.stem() == "script";
  results::Party party{role, is_tasks_only ? file.parent_path().filename() : file.stem(),
                       file.filename(), statement.location.line};
  party.query = one_line(statement.sql, 200);
  return party;
}

results::Blocking deadlock_in(std::string_view detail, std::string_view context,
                              const Trail& victim, std::size_t statement, const Trails& others) {
  std::vector<results::Party> cycle = {party_at(victim.statements[statement], victim.role)};
  // Each line says whom one process waits for, from the victim on.
  const Strings lines = split(detail, '\n');
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const std::optional<std::int64_t> pid = first_number_in(lines[i]);
    const Trail* const trail = trail_of(others, pid.value_or(-1));
    const std::optional<std::size_t> waiting =
        trail != nullptr ? trail->longest_lately() : std::nullopt;
    const std::vector<std::size_t> recent =
        trail != nullptr ? trail->recent() : std::vector<std::size_t>();
    if (recent.empty()) {
      cycle.push_back({"outside", std::nullopt, "", std::nullopt, pid});
      continue;
    }
    cycle.push_back(party_at(trail->statements[waiting.value_or(recent.front())], trail->role));
    if (!waiting) cycle.back().line.reset();
  }
  cycle.resize(std::max<std::size_t>(cycle.size(), 2), {"outside"});
  // Whichever is the victim, it is the same deadlock.
  const auto key = [](const results::Party& party) {
    return std::tuple(!party.script, party.script, party.line);
  };
  std::rotate(cycle.begin(),
              std::min_element(cycle.begin(), cycle.end(),
                               [&](const auto& a, const auto& b) { return key(a) < key(b); }),
              cycle.end());
  const std::string lock = lock_in(lines.front());
  return {"deadlock",
          cycle[0],
          cycle[1],
          {cycle.begin() + 2, cycle.end()},
          lock,
          lock == "advisory" ? "" : table_in(context, victim.statements[statement]),
          1,
          0,
          victim.latest_ms()};
}

}  // namespace pgconc::engine
