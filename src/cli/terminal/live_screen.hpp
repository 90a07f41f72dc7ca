#pragma once

#include "pgconc/base/guarded.hpp"
#include "pgconc/base/stop.hpp"
#include "pgconc/results/scene.hpp"

namespace pgconc::cli {

/// Shows a watch while it runs: on a terminal's other screen, or else as plain lines.
class LiveScreen {
 public:
  /// Unless it `has_output`, which a format for programs takes, its lines are progress. A stop
  /// gives the screen back at once, since a second Ctrl-C ends the process where it is.
  LiveScreen(std::string title, bool has_output, const Stop& stop);
  ~LiveScreen() { leave(); }

  /// Call it often, also with the same scene: it draws again if the window has changed.
  void show(const results::Scene& scene);

 private:
  void print_lines(const results::Scene& scene);
  void leave();

  std::string title_;
  bool has_output_;
  std::string last_time_;
  std::string last_look_;  ///< the window's size, or the sessions that were printed
  TimePoint next_line_;
  Mutex mutex_;
  bool is_open_ GUARDED_BY(mutex_) = false;
  bool has_left_ GUARDED_BY(mutex_) = false;
  Stop::Callback on_stop_;
};

}  // namespace pgconc::cli
