#pragma once

#include "../model/matrix.hpp"
#include "pgconc/report/history.hpp"

/// JUnit's XML, for the test pages of CI systems. It agrees with the exit status: there is a
/// failure if that is 3, and otherwise an error if it is 1.
namespace pgconc::report {

/// Of a benchmark or of explorations, or of a comparison that has a gate.
std::string write_junit(const results::Results& results);
std::string write_junit(const ComparisonReport& report);

struct TestCase {
  enum class Outcome { passed, failure, error, skipped };

  std::string group;  ///< with `name`, it is the same in every run, so that CI can follow the case
  std::string name;
  Outcome outcome = Outcome::passed;
  std::string message;
  std::string details;
  std::string file;
};

struct TestSuite {
  std::string name;
  double elapsed_ms = 0;
  std::vector<TestCase> cases;
};

/// A case for each finding, each untested script and each clean script.
TestSuite exploration_suite(const results::Results& results,
                            const results::Exploration& exploration);

/// Whether each cell ran and tested all that it should, and its checks.
TestSuite cells_suite(const results::Results& results);

/// A case for each cell, or for each sweep of pools, of a benchmark that has requirements.
TestSuite requirements_suite(const results::Results& results);

TestSuite gate_suite(const analysis::Gate& gate, const analysis::Comparison& comparison);

}  // namespace pgconc::report
