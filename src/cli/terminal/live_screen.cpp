#include "live_screen.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "console.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/report/scene.hpp"

namespace pgconc::cli {

LiveScreen::LiveScreen(std::string title, bool has_output, const Stop& stop)
    : title_(std::move(title)), has_output_(has_output), on_stop_(stop, [this] { leave(); }) {}

void LiveScreen::leave() {
  const MutexLock lock(mutex_);
  has_left_ = true;
  if (std::exchange(is_open_, false)) write_all(STDOUT_FILENO, "\x1b[?1049l");
}

void LiveScreen::show(const results::Scene& scene) {
  const bool is_new = std::exchange(last_time_, scene.time) != scene.time;
  const std::optional<WindowSize> window = output_window();
  if (!window) {
    if (is_new) print_lines(scene);
    return;
  }
  const std::string size = fmt::format("{} {}", window->columns, window->lines);
  if (std::exchange(last_look_, size) == size && !is_new) return;
  report::Terminal terminal = output_terminal(window->columns);
  terminal.width = std::max<std::size_t>(window->columns, 40);
  // Wrapping is off meanwhile, for characters that take two columns.
  const std::string frame =
      "\x1b[?7l\x1b[H\x1b[K" +
      join(report::draw_scene(scene, title_, terminal, window->lines - 1), "\n\x1b[K") +
      "\n\x1b[J\x1b[?7h";
  const MutexLock lock(mutex_);
  if (!has_left_)
    write_all(STDOUT_FILENO, (std::exchange(is_open_, true) ? "" : "\x1b[?1049h") + frame);
}

/// When the tree changes, and otherwise now and then.
void LiveScreen::print_lines(const results::Scene& scene) {
  std::string sessions;
  for (const results::BlockedSession& session : scene.tree)
    sessions += fmt::format("{} {} ", session.pid, session.alike);
  if (std::exchange(last_look_, sessions) == sessions && Clock::now() < next_line_) return;
  next_line_ = Clock::now() + std::chrono::seconds(10);
  const std::string text = join(report::scene_lines(scene), "\n");
  has_output_ ? print_result(text + "\n\n") : print_progress(text);
}

}  // namespace pgconc::cli
