#include "output.hpp"

#include <cstdlib>
#include <filesystem>

#include "../options/accept_file.hpp"
#include "../terminal/console.hpp"
#include "pgconc/analysis/assess.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/results/exploration.hpp"
#include "pgconc/results/json.hpp"

namespace pgconc::cli {

namespace {

namespace fs = std::filesystem;

/// Adds the files that the options may name to be read.
void add_inputs(const OptionValues& settings, Strings& paths) {
  const auto add = [&](const std::string& name, const Given& from) {
    // What follows an @ may be a weight, or part of the name.
    for (const std::string& text : {name, name.substr(0, name.rfind('@'))})
      add_once(paths, text == "-" ? "/dev/stdin" : Given{text, "", from.folder}.path());
  };
  for (const Option& option : options_of(in::pgconc)) {
    if (!option.is(option::is_input)) continue;
    for (const Given& given : settings.all(option)) add(given.text, given);
  }
  for (const Given& event : settings.all(option::at)) {
    for (const plan::AxisValue& what : event.parse(option::at.parse).values)
      add(plan::to_text(what), event);
  }
  for (const Given& task : settings.items(option::task)) {
    if (ends_with(to_lower(task.text), ".sql")) add(task.text, task);
  }
}

}  // namespace

Output::Output(const Request& request, Strings inputs)
    : format_(request.settings.get(option::format).value_or(report::Format::table)),
      details_(request.settings.flag(option::details)) {
  add_inputs(request.settings, inputs);
  for (const Request::Variant& variant : request.variants) add_inputs(variant.settings, inputs);
  for (const Given& given : request.settings.all(option::output)) {
    const std::string path = given.path();
    add_once(files_, {path, given.parse(option::output.parse)});
    check_writable(path);
    std::error_code error;
    const bool refreshes =
        given.parse(option::output.parse) == report::Format::accept_file &&
        fs::equivalent(request.settings.path(option::accept).value_or(""), path, error);
    if (refreshes) continue;
    for (const std::string& input : inputs) {
      if (fs::equivalent(input, path, error))
        given.fail(path + " is also being read; choose another name");
    }
  }
}

void Output::allow_only(const std::vector<report::Format>& formats) const {
  using report::Format;
  for (const Format format : {Format::spec, Format::junit, Format::accept_file}) {
    if (contains(formats, format)) continue;
    for (const std::string& path : paths(format))
      throw UsageError(path + ": " + report::purpose_of(format));
  }
}

Exit Output::write(const Render& render, bool holds_values) const {
  Exit exit = Exit::done;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const RunError& error) {
      print_error(error.what());
      exit = Exit::incomplete;
    }
  };
  // Files first: a reader of standard output may be slow, or gone.
  Strings written;
  for (const auto& file : files_) {
    attempt([&] {
      const bool is_private = holds_values || file.second == report::Format::spec;
      (is_private ? write_private : write_atomically)(file.first, render(file.second, plain()));
      written.push_back(file.first);
    });
  }
  attempt([&] { print(render); });
  if (!written.empty()) print_progress("\nWrote " + join(written, ", "));
  return exit;
}

Exit Output::write(const results::Results& results) const {
  return write(
      [&](report::Format format, const report::Terminal& terminal) {
        if (format == report::Format::accept_file && results.exploration)
          return write_accept_file(results);
        return report::render(results, format, terminal);
      },
      results.exploration && !results.exploration->hides_values);
}

void Output::print(const Render& render) const {
  report::Terminal terminal = output_terminal(plain().width, is_aside_);
  terminal.details = details_;
  (is_aside_ ? print_aside : print_result)(render(format_, terminal));
}

Strings Output::paths(report::Format format) const {
  Strings paths;
  for (const auto& file : files_) {
    if (file.second == format) paths.push_back(file.first);
  }
  return paths;
}

std::string last_run_path() {
  // The XDG specification says to ignore a relative path.
  const char* const state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && state[0] == '/') return fs::path(state) / "pgconc/last.json";
  const char* const home = std::getenv("HOME");
  if (home != nullptr && home[0] != '\0') return fs::path(home) / ".local/state/pgconc/last.json";
  throw RunError("neither XDG_STATE_HOME nor HOME is set");
}

results::Results read_results(const std::string& path) {
  // A workbook would otherwise be reported as text in a wrong encoding.
  if (ends_with(to_lower(path), ".ods") || ends_with(to_lower(path), ".xlsx")) {
    throw UsageError(path + " is a workbook; pgconc reads the JSON that -o FILE.json saves");
  }
  results::Results results = results::from_json(read_text_file(path, std::size_t{1} << 30U), path);
  analysis::assess(results);
  return results;
}

}  // namespace pgconc::cli
