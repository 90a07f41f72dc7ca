#include "console.hpp"

#include <poll.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "pgconc/base/error.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/base/guarded.hpp"
#include "pgconc/report/printable.hpp"

namespace pgconc::cli {
namespace {

struct Console {
  Console() { logger.set_pattern("%v"); }

  Mutex mutex;
  spdlog::logger logger{"pgconc", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  bool status_shown GUARDED_BY(mutex) = false;
};

/// Never destroyed, since the thread that awaits signals may print while the program exits.
Console& console() {
  static auto* const instance = new Console;
  return *instance;
}

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_capable_terminal(int descriptor) {
  return isatty(descriptor) == 1 && variable("TERM") != "dumb";
}

/// Nothing unless it is a terminal that knows its width.
std::optional<std::size_t> columns_of(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

void erase_status() REQUIRES_LOCK(console().mutex) {
  if (std::exchange(console().status_shown, false)) write_all(STDERR_FILENO, "\r\x1b[K");
}

// Messages quote users' files and servers' answers, which must not steer the terminal.
using report::printable;

/// The terminal itself would break a line within a number or an option.
std::string fitted(const std::string& text) {
  const std::size_t width = columns_of(STDERR_FILENO).value_or(std::string::npos);
  Strings lines = split(printable(text), '\n');
  for (std::string& line : lines) {
    // An indented line quotes a script, and has a mark under it.
    if (character_count(line) > width && !starts_with(line, " "))
      line = join(report::wrap(line, width), "\n");
  }
  return join(lines, "\n");
}

void print(spdlog::level::level_enum level, const std::string& line) {
  const MutexLock lock(console().mutex);
  if (!console().logger.should_log(level)) return;
  erase_status();
  console().logger.log(level, spdlog::string_view_t(fitted(line)));
}

}  // namespace

void print_result(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE)
    throw_system_error("cannot write to standard output");
}

void print_aside(std::string_view text) {
  const MutexLock lock(console().mutex);
  erase_status();
  write_all(STDERR_FILENO, text);
}

void set_verbosity(bool quiet, bool verbose) {
  console().logger.set_level(quiet     ? spdlog::level::warn
                             : verbose ? spdlog::level::debug
                                       : spdlog::level::info);
}

void print_detail(const std::string& line) {
  print(spdlog::level::debug, line);
}

void print_progress(const std::string& line) {
  print(spdlog::level::info, line);
}

void print_requested(const std::string& line) {
  print(spdlog::level::warn, line);
}

void print_warning(const std::string& message) {
  print(spdlog::level::warn, "pgconc: warning: " + message);
}

void print_error(const std::string& message) {
  print(spdlog::level::err, "pgconc: " + message);
}

bool has_status_line() {
  return is_capable_terminal(STDERR_FILENO) && console().logger.should_log(spdlog::level::info);
}

void show_status(const std::string& text) {
  const MutexLock lock(console().mutex);
  if (text.empty()) return erase_status();
  const std::size_t width = columns_of(STDERR_FILENO).value_or(80) - 1;
  std::string line = one_line(report::wrap(text, width).front(), width);
  line.erase(line.find_last_not_of(" |,") + 1);
  write_all(STDERR_FILENO, "\r" + line + "\x1b[K");
  console().status_shown = true;
}

report::Terminal output_terminal(std::size_t usual_width, bool is_aside) {
  const int descriptor = is_aside ? STDERR_FILENO : STDOUT_FILENO;
  constexpr std::int64_t narrowest = 40;
  const auto own = static_cast<std::int64_t>(columns_of(descriptor).value_or(usual_width));
  return {
      is_capable_terminal(descriptor) && variable("NO_COLOR").empty(),
      static_cast<std::size_t>(std::max(to_integer(variable("COLUMNS")).value_or(own), narrowest))};
}

std::optional<WindowSize> output_window() {
  if (!is_capable_terminal(STDOUT_FILENO)) return std::nullopt;
  winsize size{};
  const bool is_known =
      ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 1;
  return is_known ? WindowSize{size.ws_col, size.ws_row} : WindowSize{80, 24};
}

std::optional<bool> confirm(const std::string& question, const Stop* stop) {
  if (!can_ask_user()) return std::nullopt;
  // The status line must not be drawn over the question.
  const MutexLock lock(console().mutex);
  erase_status();
  write_all(STDERR_FILENO, printable(question) + " [y/N] ");
  for (pollfd input{STDIN_FILENO, POLLIN, 0}; stop != nullptr && poll(&input, 1, 100) == 0;)
    stop->throw_if_requested();
  std::string answer;
  std::getline(std::cin, answer);
  return contains(Strings{"y", "yes"}, to_lower(trim(answer)));
}

}  // namespace pgconc::cli
