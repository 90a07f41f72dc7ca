#pragma once

#include <string>
#include <string_view>

#include "pgconc/base/stop.hpp"
#include "pgconc/report/report.hpp"

/// Results go to standard output, and everything else to standard error. Any thread may call these.
namespace pgconc::cli {

/// Throws `RunError` if it cannot be written. A reader that has left, as `head` does, is no error.
void print_result(std::string_view text);
/// The same for standard error, where a failure is not reported.
void print_aside(std::string_view text);

void set_verbosity(bool quiet, bool verbose);
void print_detail(const std::string& line);     ///< with --verbose only
void print_progress(const std::string& line);   ///< unless --quiet
void print_requested(const std::string& line);  ///< even with --quiet
void print_warning(const std::string& message);
void print_error(const std::string& message);

/// Whether a status line can be shown: on a terminal, and unless --quiet.
bool has_status_line();
/// Replaces the line at the bottom of the terminal; empty text removes it.
void show_status(const std::string& text);

/// How text for `print_result`, or for `print_aside`, should look. Without a terminal or COLUMNS,
/// it has `usual_width`.
report::Terminal output_terminal(std::size_t usual_width, bool is_aside = false);

struct WindowSize {
  std::size_t columns = 0;
  std::size_t lines = 0;
};

/// Of standard output, if that is a terminal which can be drawn on.
std::optional<WindowSize> output_window();

/// Asks on the terminal. Nothing if there is none to ask on. A request on `stop` ends the wait,
/// with `Interrupted`.
std::optional<bool> confirm(const std::string& question, const Stop* stop = nullptr);

}  // namespace pgconc::cli
