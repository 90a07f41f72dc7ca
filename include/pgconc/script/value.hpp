#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace pgconc::script {

/// The value of an expression: NULL, a boolean, an integer or a double.
using Value = std::variant<std::monostate, bool, std::int64_t, double>;

/// Appends a value as pgbench spells it.
void append_text(std::string& text, const Value& value);

/// Appends `value` as an SQL string, which means the same under any setting of the server.
void append_quoted(std::string& text, std::string_view value);

/// Evaluation failed. The message does not say where; the caller knows the command.
class EvaluationError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One variable of one client. Text, from `-D` or `\gset`, goes back into SQL exactly as it came,
/// and is read as a number or a boolean only when an expression uses it. A literal, from \sample or
/// \fresh, is text that is never taken for SQL.
class Variable {
 public:
  Variable() = default;
  Variable(const Variable& other) { *this = other; }
  Variable& operator=(const Variable& other);

  void set(const Value& value) {
    value_ = value;
    holds_ = Holds::value;
  }
  void set_text(std::string_view text);
  /// A cell of `Samples`, which must outlive this use. Nothing is copied.
  void set_sampled(const char* cell) {
    value_ = {};
    cell_ = cell;
    holds_ = cell == nullptr ? Holds::value : Holds::sampled;
  }
  /// Returns the empty text of a literal, to be filled.
  std::string& set_literal();

  bool is_set() const { return holds_ != Holds::nothing; }
  bool is_null() const { return holds_ == Holds::value && value_.index() == 0; }
  bool is_literal() const { return holds_ == Holds::sampled || holds_ == Holds::literal; }
  /// Empty unless the value is a cell of `Samples`.
  std::string_view sampled_text() const { return holds_ == Holds::sampled ? cell_ : ""; }

  /// Nothing if unset, or if the text spells no value.
  std::optional<Value> value() const;
  void append_to(std::string& text) const;
  /// As an SQL string, or NULL.
  void append_quoted_to(std::string& text) const;

 private:
  enum class Holds : std::uint8_t { nothing, value, text, literal, sampled };

  std::string_view text() const { return holds_ == Holds::sampled ? sampled_text() : *text_; }
  bool holds_text() const { return holds_ == Holds::text || is_literal(); }

  Value value_;
  std::unique_ptr<std::string> text_;  ///< kept once made, so that its memory is used again
  const char* cell_ = nullptr;
  Holds holds_ = Holds::nothing;
};

/// A variable's place in a client's array of them.
using Slot = std::uint32_t;

/// Numbers the variables of the scripts that one client may run.
class Symbols {
 public:
  /// Adds `name` if it is new.
  Slot slot(std::string_view name);
  std::optional<Slot> find(std::string_view name) const;
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::map<std::string, Slot, std::less<>> slots_;
};

bool is_variable_name(std::string_view name);

}  // namespace pgconc::script
