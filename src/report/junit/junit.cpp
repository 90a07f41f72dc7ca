#include <fmt/core.h>

#include <pugixml.hpp>
#include <sstream>

#include "pgconc/analysis/requirements.hpp"
#include "pgconc/report/printable.hpp"
#include "test_cases.hpp"

namespace pgconc::report {
namespace {

using Outcome = TestCase::Outcome;

std::size_t count_cases(const std::vector<TestSuite>& suites, std::optional<Outcome> outcome) {
  std::size_t count = 0;
  for (const TestSuite& suite : suites) {
    for (const TestCase& each : suite.cases) count += !outcome || each.outcome == outcome ? 1 : 0;
  }
  return count;
}

void set_text(pugi::xml_node node, const char* name, const std::string& text) {
  node.append_attribute(name) = printable_line(text).c_str();
}

void set_totals(pugi::xml_node node, const std::string& name,
                const std::vector<TestSuite>& suites) {
  set_text(node, "name", name);
  node.append_attribute("tests") = count_cases(suites, std::nullopt);
  node.append_attribute("failures") = count_cases(suites, Outcome::failure);
  node.append_attribute("errors") = count_cases(suites, Outcome::error);
  set_text(node, "time", fmt::format("{:.3f}", sum_of(suites, &TestSuite::elapsed_ms) / 1000));
}

void add_suite(pugi::xml_node root, const TestSuite& suite) {
  pugi::xml_node parent = root.append_child("testsuite");
  set_totals(parent, suite.name, {suite});
  parent.append_attribute("skipped") = count_cases({suite}, Outcome::skipped);
  std::map<std::pair<std::string, std::string>, int> uses;
  for (const TestCase& each : suite.cases) {
    pugi::xml_node node = parent.append_child("testcase");
    // GitLab keeps only one of the cases that share both names.
    const int use = ++uses[{each.group, each.name}];
    set_text(node, "classname", each.group);
    set_text(node, "name", use == 1 ? each.name : fmt::format("{} ({})", each.name, use));
    if (!each.file.empty()) set_text(node, "file", each.file);
    node.append_attribute("time") = 0;
    if (each.outcome == Outcome::passed) continue;
    constexpr const char* elements[] = {"", "failure", "error", "skipped"};
    pugi::xml_node outcome = node.append_child(elements[static_cast<std::size_t>(each.outcome)]);
    set_text(outcome, "message", each.message);
    // GitLab shows the text, and not the message.
    outcome.text() = printable(each.details.empty() ? each.message : each.details).c_str();
  }
}

/// For what sets the exit status and belongs to no one case.
void add_unless_told(std::vector<TestSuite>& suites, const TestCase& whole) {
  if (count_cases(suites, whole.outcome) == 0) suites.front().cases.push_back(whole);
}

std::string xml_of(const results::Results& results, std::vector<TestSuite> suites) {
  if (!results.complete) {
    add_unless_told(
        suites, {"pgconc", "finishes", Outcome::error, "pgconc stopped before it had finished."});
  }
  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  declaration.append_attribute("version") = "1.0";
  declaration.append_attribute("encoding") = "UTF-8";
  const pugi::xml_node root = document.append_child("testsuites");
  set_totals(root, "pgconc", suites);
  for (const TestSuite& suite : suites) {
    if (!suite.cases.empty()) add_suite(root, suite);
  }
  std::ostringstream text;
  document.save(text, "  ", pugi::format_indent, pugi::encoding_utf8);
  return text.str();
}

}  // namespace

std::string write_junit(const results::Results& results) {
  std::vector<TestSuite> suites;
  for (const results::Exploration* exploration : results.explorations())
    suites.push_back(exploration_suite(results, *exploration));
  if (suites.empty()) suites = {cells_suite(results), requirements_suite(results)};
  if (const std::optional<analysis::Gate> gate = analysis::baseline_gate(results))
    suites.push_back(
        gate_suite(*gate, analysis::compare_with_baseline(results, results.baseline.value())));
  if (!analysis::meets_requirements(results)) {
    add_unless_told(suites, {"pgconc", "requirements", Outcome::failure,
                             "Requirements missed: " + join(results.requirements, ", ")});
  }
  return xml_of(results, std::move(suites));
}

std::string write_junit(const ComparisonReport& report) {
  return xml_of(report.after.results, {cells_suite(report.after.results),
                                       gate_suite(report.gate.value(), report.comparison)});
}

}  // namespace pgconc::report
