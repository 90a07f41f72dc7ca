#include <fmt/core.h>

#include "../formats/formats.hpp"
#include "../model/wait_meanings.hpp"
#include "pgconc/report/printable.hpp"
#include "pgconc/report/scene.hpp"

namespace pgconc::report {
namespace {

using results::BlockedSession;
using results::Scene;

/// From this width on, a session and its query share a line.
constexpr std::size_t wide_screen = 130;

/// Cut or padded to exactly `width` characters, but with its indentation.
std::string fit(std::string_view text, std::size_t width) {
  const std::size_t indent = std::min({text.find_first_not_of(' '), text.size(), width - 1});
  const std::string line =
      std::string(indent, ' ') + one_line(printable_line(text), width - indent);
  return line + std::string(width - std::min(width, character_count(line)), ' ');
}

std::string age_words(std::optional<double> ms) {
  if (!ms) return "-";
  const auto seconds = static_cast<std::int64_t>(std::max(*ms, 0.0) / 1000);
  return seconds < 10     ? fmt::format("{:.1f}s", std::max(*ms, 0.0) / 1000)
         : seconds < 100  ? fmt::format("{}s", seconds)
         : seconds < 3600 ? fmt::format("{}m{:02}s", seconds / 60, seconds % 60)
                          : fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
}

std::string state_words(const BlockedSession& session) {
  return !session.awaited.empty() ? "waits for " + session.awaited
         : session.state.empty()  ? "hidden"
                                  : session.state;
}

std::string company_of(const BlockedSession& session) {
  return (session.alike > 0 ? fmt::format("(and {} more) ", with_commas(session.alike)) : "") +
         (session.other_holders > 0 ? fmt::format("(also behind {} more) ", session.other_holders)
                                    : "");
}

/// In a watch, a backend that awaits its client may do so for hours.
std::string live_meaning(const results::Wait& wait) {
  return wait.event == "ClientRead" ? "idle in xact" : meaning_of(wait);
}

using Counts = std::vector<std::pair<std::string, std::vector<std::int64_t>>>;

/// The busy backends of each second, by what they waited for. The commonest comes first.
Counts counts_by_meaning(const Scene& scene) {
  std::map<std::string, std::vector<std::int64_t>> counts;
  std::map<std::string, std::int64_t> totals;
  for (std::size_t second = 0; second < scene.seconds.size(); ++second) {
    for (const results::Wait& wait : scene.seconds[second]) {
      counts.try_emplace(live_meaning(wait), scene.seconds.size()).first->second[second] +=
          wait.samples;
      totals[live_meaning(wait)] += wait.samples;
    }
  }
  Counts sorted(counts.begin(), counts.end());
  sort_by(sorted, [&](const auto& each) { return -totals[each.first]; });
  return sorted;
}

std::string hidden_words(const Scene& scene) {
  return fmt::format(
      "This role cannot see the state, waits or query of {} of other roles. Grant it "
      "pg_read_all_stats.",
      counted(scene.hidden, "session"));
}

class SceneParts {
 public:
  SceneParts(const Scene& scene, const Terminal& terminal) : scene_(scene), terminal_(terminal) {}

  Strings waits(std::size_t most) const {
    constexpr std::string_view bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    constexpr std::size_t label = 20;
    const std::size_t room = terminal_.width - label;
    const std::size_t each = std::max<std::size_t>(room / Scene::seconds_kept, 1);
    const std::size_t seconds = std::min(room, Scene::seconds_kept);
    Counts counts = counts_by_meaning(scene_);
    counts.resize(std::min(counts.size(), most));
    std::int64_t peak = 1;
    for (const auto& entry : counts)
      peak = std::max(peak, *std::max_element(entry.second.begin(), entry.second.end()));
    Strings lines = {heading(
        fmt::format("{:<15}now  last {} s, up to {}", "Waits", seconds, counted(peak, "backend")))};
    for (const auto& [meaning, values] : counts) {
      std::string line = fmt::format("{}{:>5}  ", fit(meaning, label - 7), values.back());
      for (std::size_t ago = seconds; ago-- > 0;) {
        const std::int64_t value = ago < values.size() ? values[values.size() - 1 - ago] : 0;
        for (std::size_t i = 0; i < each; ++i) line += bars[(8 * value + peak - 1) / peak];
      }
      lines.push_back(line);
    }
    if (counts.empty()) lines.push_back(plain("No backend was busy."));
    return lines;
  }

  Strings tree(std::size_t most_lines) const {
    if (scene_.tree.empty()) return {heading("Who blocks whom"), plain("Nobody waits for a lock.")};
    const bool is_wide = terminal_.width >= wide_screen;
    const std::size_t name = std::min<std::size_t>((terminal_.width - 20) / 3, 24);
    const auto columns = [&](const std::string& pid, const std::string& application,
                             const std::string& state, const std::string& age) {
      return fmt::format("{} {} {} {:>8}", fit(pid, name), fit(application, name),
                         fit(state, name + 8), age);
    };
    Strings lines = {heading(columns("Who blocks whom", "application", "state", "xact age") +
                             (is_wide ? "  query" : ""))};
    for (std::size_t i = 0; i < scene_.tree.size(); ++i) {
      const BlockedSession& session = scene_.tree[i];
      if (lines.size() + (is_wide ? 1 : 2) + (i + 1 < scene_.tree.size() ? 1 : 0) > most_lines) {
        lines.push_back(plain(fmt::format("… and {} more", scene_.tree.size() - i)));
        break;
      }
      const std::string indent(2 * std::min<std::size_t>(session.depth, 5), ' ');
      const std::string pid = session.depth == 0 ? "PID " : indent.substr(2) + "└ ";
      const std::string start = columns(pid + std::to_string(session.pid), session.application,
                                        state_words(session), age_words(session.transaction_ms));
      const std::string query = company_of(session) + printable_line(session.query);
      const Tone tone = session.depth == 0 ? Tone::bad : Tone::plain;
      lines.push_back(painted(plain(is_wide ? start + "  " + query : start), tone, terminal_));
      if (!is_wide && !query.empty())
        lines.push_back(painted(plain(indent + "    " + query), Tone::muted, terminal_));
    }
    return lines;
  }

  Strings statements(std::size_t most) const {
    if (scene_.statements.empty()) return {};
    Strings lines = {heading("Statements that waited most in the last minute")};
    for (std::size_t i = 0; i < std::min(most, scene_.statements.size()); ++i) {
      const results::WaitingStatement& statement = scene_.statements[i];
      lines.push_back(
          plain(fmt::format("{:>7} s  {} {}", with_commas(statement.seconds),
                            fit(meaning_of(statement.wait), 14), printable_line(statement.shape))));
    }
    return lines;
  }

  std::string heading(const std::string& text) const { return emboldened(plain(text), terminal_); }

 private:
  /// Cut to the terminal's width.
  std::string plain(const std::string& line) const {
    if (character_count(line) <= terminal_.width) return line;
    std::size_t end = terminal_.width - 1;
    while (character_count(std::string_view(line).substr(0, end + 1)) < terminal_.width) ++end;
    return line.substr(0, end) + "…";
  }

  const Scene& scene_;
  const Terminal& terminal_;
};

}  // namespace

Strings draw_scene(const Scene& scene, const std::string& title, const Terminal& terminal,
                   std::size_t height) {
  const SceneParts screen(scene, terminal);
  Strings lines = {screen.heading(fmt::format(
      "{}  {}  {}", scene.time, counted(scene.backends, "backend"), printable_line(title)))};
  for (const std::string& line :
       scene.hidden > 0 ? wrap(hidden_words(scene), terminal.width) : Strings())
    lines.push_back(painted(line, Tone::bad, terminal));
  const auto add = [&](const Strings& part) {
    if (!part.empty()) lines.emplace_back();
    lines.insert(lines.end(), part.begin(), part.end());
  };
  const std::size_t few = std::clamp<std::size_t>(height / 7, 1, 8);
  add(screen.waits(few));
  // The tree matters most, but leaves room for one statement.
  const std::size_t taken = lines.size() + (scene.statements.empty() ? 1 : 4);
  add(screen.tree(std::max(height, taken + 4) - taken));
  if (lines.size() + 2 < height) add(screen.statements(few));
  lines.resize(std::min(lines.size(), height));
  return lines;
}

Strings scene_lines(const Scene& scene) {
  constexpr std::size_t most_sessions = 20;
  Strings busy;
  for (const auto& [meaning, values] : counts_by_meaning(scene)) {
    if (values.back() > 0) busy.push_back(fmt::format("{} {}", meaning, values.back()));
  }
  Strings lines = {fmt::format("{} {}: {}{}", scene.time, counted(scene.backends, "backend"),
                               busy.empty() ? "none seen busy" : join(busy, ", "),
                               scene.hidden > 0 ? ". " + hidden_words(scene) : "")};
  for (std::size_t i = 0; i < std::min(most_sessions, scene.tree.size()); ++i) {
    const BlockedSession& session = scene.tree[i];
    lines.push_back(fmt::format(
        "{} {}PID {}{} {}, xact age {}  {}{}", scene.time, std::string(2 * session.depth + 2, ' '),
        session.pid,
        session.application.empty() ? "" : " (" + printable_line(session.application) + ")",
        printable_line(state_words(session)), age_words(session.transaction_ms),
        company_of(session), one_line(printable_line(session.shape), 200)));
    lines.back() = std::string(trim(lines.back()));
  }
  return lines;
}

}  // namespace pgconc::report
