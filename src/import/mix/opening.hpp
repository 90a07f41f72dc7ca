#pragma once

#include "pgconc/history/transactions.hpp"

namespace pgconc::import {

/// The log's first operations that may write, in their order and with none missing.
struct Opening {
  struct Logged {
    history::Shape shape;
    std::string values;
    std::uint64_t order = 0;
    std::vector<history::LogTime> times;  ///< of its steps, if the log has any
  };

  void add(const history::SentTransaction& sent) {
    constexpr std::size_t most_bytes = std::size_t{8} << 20U;
    constexpr std::size_t step_bytes = 200;  // with what is later learnt of it
    if (!is_whole_log) return;
    bytes += sent.values.size() + sent.shape.steps.size() * step_bytes;
    for (const history::ShapeStep& step : sent.shape.steps)
      bytes += forms.insert(step.form.get()).second ? step.form->bytes : 0;
    is_whole_log = bytes <= most_bytes;
    if (is_whole_log) operations.push_back({sent.shape, sent.values, sent.order, sent.times});
  }

  std::vector<Logged> operations;
  bool is_whole_log = true;
  std::size_t bytes = 0;
  std::set<const sql::Form*> forms;
};

}  // namespace pgconc::import
