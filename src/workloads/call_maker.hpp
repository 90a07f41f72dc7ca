#pragma once

#include "pgconc/base/prefetch.hpp"
#include "pgconc/engine/sender.hpp"
#include "pgconc/script/evaluator.hpp"

namespace pgconc::workloads {

/// Gives statements the values of their variables. Once its buffers have grown it allocates
/// nothing.
class CallMaker {
 public:
  /// The call lasts until the next. Throws `EvaluationError`.
  engine::StatementCall make(std::size_t statement, const script::Sql& sql,
                             const script::Scope& scope, plan::Protocol protocol) {
    if (protocol == plan::Protocol::simple) {
      script::substitute(sql, scope, text_);
      return {statement, nullptr, 0, text_.c_str()};
    }
    text_.clear();
    offsets_.clear();
    for (const script::Reference& reference : sql.references) {
      const script::Variable* const variable = script::find_variable(reference, scope);
      const bool is_null = variable == nullptr || variable->is_null();
      offsets_.push_back(is_null ? std::string::npos : text_.size());
      if (is_null) continue;
      variable->append_to(text_);
      text_ += '\0';
    }
    values_.clear();
    for (const std::size_t offset : offsets_)
      values_.push_back(offset == std::string::npos ? nullptr : &text_[offset]);
    return {statement, values_.data(), static_cast<int>(values_.size())};
  }

  void prefetch() const {
    pgconc::prefetch(offsets_.data());
    pgconc::prefetch(values_.data());
  }

 private:
  std::string text_;
  std::vector<std::size_t> offsets_;
  std::vector<const char*> values_;
};

}  // namespace pgconc::workloads
