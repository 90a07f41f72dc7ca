#include <fmt/core.h>

#include "../sections/exploration/examples.hpp"
#include "formats.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/report/printable.hpp"
#include "pgconc/sql/rewrite.hpp"

namespace pgconc::report {
namespace {

using results::CounterExample;
using results::ExploredStep;

constexpr std::string_view spec_schema = "pgconc_spec";

/// The same string or name, with an escape for each "}".
std::string without_brace(std::string_view quoted) {
  if (!contains(quoted, '}')) return std::string(quoted);
  if (quoted[0] == 'E' || quoted[0] == 'e') return replace_all(quoted, "}", "\\x7d");
  if (quoted[0] == '"') return "U&" + replace_all(replace_all(quoted, "\\", "\\\\"), "}", "\\007d");
  const std::size_t tag = quoted[0] == '$' ? quoted.find('$', 1) + 1 : 1;
  std::string inner(quoted.substr(tag, quoted.size() - 2 * tag));
  if (quoted[0] == '$') inner = replace_all(inner, "'", "''");
  return " E'" + replace_all(replace_all(inner, "\\", "\\\\"), "}", "\\x7d") + "'";
}

/// A block of a spec ends at the first "}", wherever that is.
std::string block(const std::string& sql) {
  // Any that is left is in a comment.
  return "{ " + replace_all(sql::replace_quoted(sql, without_brace), "}", ")") + " }";
}

std::string comment(const std::string& text) {
  std::string lines;
  for (const std::string& line : wrap(text, 98)) lines += "# " + line + "\n";
  return lines;
}

class SpecWriter {
 public:
  explicit SpecWriter(std::string search_path) : search_path_(std::move(search_path)) {}

  void add(const ShownExample& shown) {
    const CounterExample& example = *shown.example;
    ++examples_;
    names_.clear();
    counts_.clear();
    for (std::size_t i = 0; i < example.preambles.size(); ++i)
      add_step(std::string(1, static_cast<char>('A' + i)), search_path_ + example.preambles[i]);
    const bool is_deadlock = example.name == "deadlock" && !example.at_fault.empty();
    const std::size_t last =
        is_deadlock ? *std::max_element(example.at_fault.begin(), example.at_fault.end())
                    : example.steps.size();
    for (std::size_t i = 0; i < std::min(last, example.steps.size()); ++i)
      add_step(example.steps[i].connection, example.steps[i].sql);
    if (is_deadlock) end_deadlock(example);
    permutations_ += "\n" + comment(shown.title + ".");
    if (example.has_placeholders) {
      permutations_ += comment(
          "This one has placeholders such as <text 1> for your data. To get one that runs, explore "
          "again with --show-values.");
    }
    if (any_of(example.steps, [](auto& step) { return step.resumed_after && !step.blocked_by; })) {
      permutations_ += comment(
          "pgconc paused this one within a statement. isolationtester cannot do that, so it may "
          "not show the race.");
    }
    for (const std::string& line : explanation_of(example)) permutations_ += comment(line);
    permutations_ += "permutation " + join(names_, " ") + "\n";
  }

  std::string finish() const {
    std::string text;
    for (const auto& [session, steps] : sessions_) text += "\nsession " + session + "\n" + steps;
    return text + permutations_;
  }

 private:
  void add_step(const std::string& connection, const std::string& sql) {
    const std::string session =
        connection.size() == 1 && std::isalpha(static_cast<unsigned char>(connection[0])) != 0
            ? to_lower(connection)
            : "other";
    names_.push_back(fmt::format("e{}_{}{}", examples_, session, counts_[session]++));
    sessions_[session] += fmt::format("step {} {}\n", names_.back(), block(sql));
  }

  /// The server chooses the victim: the first that waited. Each ends before the one that waits for
  /// it, since the tester waits for a session's step before it sends that session's next.
  void end_deadlock(const CounterExample& example) {
    std::vector<std::int64_t> cycle(example.at_fault.rbegin(), example.at_fault.rend());
    std::rotate(cycle.begin(), std::min_element(cycle.begin(), cycle.end()), cycle.end());
    Strings connections;
    for (const std::int64_t number : cycle) {
      if (const ExploredStep* step = step_numbered(example, number))
        add_once(connections, step->connection);
    }
    for (const ExploredStep& step : example.steps) add_once(connections, step.connection);
    for (const std::string& connection : connections) add_step(connection, "ROLLBACK");
  }

  std::string search_path_;
  int examples_ = 0;
  Strings names_;
  std::map<std::string, int> counts_;
  std::map<std::string, std::string> sessions_;
  std::string permutations_;
};

}  // namespace

std::string write_spec(const results::Results& results) {
  if (!results.further_explorations.empty())
    throw UsageError("a .spec file has one set-up, so explore one task for it");
  const results::Exploration& exploration = *results.exploration;
  std::string text = comment(fmt::format(
      "Counter-examples of {}, from pgconc explore. Run: isolationtester CONNINFO < FILE",
      exploration.task));
  const std::vector<ShownExample> examples = distinct_examples(exploration);
  if (examples.empty()) return text + comment("None was found.");
  std::string search_path;
  if (exploration.has_whole_setup) {
    search_path = fmt::format("SET search_path = {}; ", spec_schema);
    text += comment("Warning: this runs your set-up and your statements. Use an empty database.");
    text += fmt::format("\nsetup {{ CREATE SCHEMA {}; {}}}\n", spec_schema, search_path);
  } else {
    text += comment(
        "Warning: this changes rows, and does not put them back. Run it on a copy of the data that "
        "was explored. Each permutation expects a fresh copy.");
  }
  for (const std::string& sql : exploration.setup) text += "setup " + block(sql) + "\n";
  if (exploration.has_whole_setup)
    text += fmt::format("teardown {{ DROP SCHEMA {} CASCADE }}\n", spec_schema);
  SpecWriter writer(search_path);
  for (const ShownExample& example : examples) writer.add(example);
  return text + writer.finish();
}

}  // namespace pgconc::report
