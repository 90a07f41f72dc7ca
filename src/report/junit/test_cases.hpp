#pragma once

#include "pgconc/analysis/gate.hpp"

namespace pgconc::report {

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
