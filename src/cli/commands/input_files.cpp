#include "input_files.hpp"

#include "../options/options.hpp"

namespace pgconc::cli {
namespace {

void add_input(const Given& given, Strings& paths) {
  // What follows an @ may be a weight, or part of the name.
  for (const std::string& text : {given.text, given.text.substr(0, given.text.rfind('@'))}) {
    add_once(paths, text == "-" ? "/dev/stdin" : Given{text, "", given.folder}.path());
  }
}

void add_inputs(const Settings& settings, Strings& paths) {
  for (const std::string& name : benchmark_options()) {
    if (name == "output" || !starts_with(find_option(name)->value, "FILE")) continue;
    for (const Given& given : settings.all(name)) add_input(given, paths);
  }
  for (const Given& event : settings.all("at")) {
    for (const std::string& what : split(event.text.substr(event.text.find('=') + 1), ','))
      add_input({what, event.origin, event.folder}, paths);
  }
  for (const Given& task : settings.items("task")) {
    if (ends_with(to_lower(task.text), ".sql")) add_input(task, paths);
  }
}

}  // namespace

Strings input_files(const Request& request) {
  Strings paths;
  add_inputs(request.settings, paths);
  for (const Request::Variant& variant : request.variants) add_inputs(variant.settings, paths);
  return paths;
}

}  // namespace pgconc::cli
