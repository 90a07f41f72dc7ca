#include "pgconc/results/blocking.hpp"

#include <fmt/core.h>

#include <tuple>

namespace pgconc::results {
namespace {

constexpr std::size_t most_entries = 100;

bool has_same_parties(const Blocking& a, const Blocking& b) {
  const auto is_same = [](const Party& x, const Party& y) { return x.is_same_as(y); };
  return std::tie(a.kind, a.lock, a.table) == std::tie(b.kind, b.lock, b.table) &&
         is_same(a.waiter, b.waiter) && is_same(a.holder, b.holder) &&
         std::equal(a.via.begin(), a.via.end(), b.via.begin(), b.via.end(), is_same);
}

}  // namespace

std::string Party::name() const {
  if (script) return line ? fmt::format("{}:{}", file, *line) : file;
  const std::string text = query.empty() ? "" : "'" + one_line(query, 70) + "'";
  if (role == "load" && !text.empty()) return text;
  Strings facts;
  if (!application.empty()) facts.push_back(one_line(application, 30));
  if (starts_with(state, "idle")) facts.push_back(text.empty() ? state : state + " after " + text);
  if (!starts_with(state, "idle") && !text.empty()) facts.push_back(text);
  return fmt::format("PID {}{}", pid.value_or(0),
                     facts.empty() ? "" : " (" + join(facts, ", ") + ")");
}

bool Party::is_same_as(const Party& other) const {
  if (script) return std::tie(role, script, line) == std::tie(other.role, other.script, other.line);
  return !other.script &&
         std::tie(role, application, query) == std::tie(other.role, other.application, other.query);
}

std::string Blocking::sentence() const {
  const std::string object = lock == "advisory" ? " on an advisory lock"
                             : table.empty()    ? ""
                             : lock == "table"  ? " on the whole table " + table
                                                : " on " + table;
  std::vector<Party> rest = via;
  rest.insert(is_deadlock() ? rest.begin() : rest.end(), holder);
  if (is_deadlock()) rest.push_back(waiter);
  std::string text = fmt::format("{} waits for {}{}", waiter.name(), rest.front().name(), object);
  for (std::size_t i = 1; i < rest.size(); ++i) text += ", which waits for " + rest[i].name();
  return text;
}

void add(std::vector<Blocking>& total, const std::vector<Blocking>& share) {
  for (const Blocking& entry : share) {
    auto* const same =
        first_where(total, [&](const Blocking& known) { return has_same_parties(known, entry); });
    if (same == nullptr) {
      total.push_back(entry);
    } else {
      same->count += entry.count;
      same->waited_ms = same->waited_ms && entry.waited_ms
                            ? std::optional(*same->waited_ms + *entry.waited_ms)
                            : std::nullopt;
    }
  }
  std::stable_sort(total.begin(), total.end(), [](const Blocking& a, const Blocking& b) {
    return std::pair(a.is_deadlock(), a.count) > std::pair(b.is_deadlock(), b.count);
  });
  total.resize(std::min(total.size(), most_entries));
}

}  // namespace pgconc::results
