#pragma once

#include "parts.hpp"
#include "pgconc/sql/values.hpp"

namespace pgconc::sql {

/// Parts a statement's values from the rest of it. Its buffers are used again for each statement.
class Normalizer {
 public:
  using View = BasicPart<std::string_view>;

  /// Reads the lexemes from `first` to before `last`, which are one statement. Appends its values
  /// to `packed`, one for each part that holds a value.
  void read(const Lexeme* first, const Lexeme* last, const Parameters& parameters,
            std::string& packed);

  /// They point into the statement.
  const std::vector<View>& parts() const { return parts_; }
  /// The statement reads a parameter that has no value.
  bool lacks_parameter() const { return lacks_parameter_; }

 private:
  View peek(std::size_t ahead = 0) const;
  /// The part that many before the next; a blank one before the first.
  View back(std::size_t distance = 1) const;
  bool touches_previous(std::size_t ahead) const;
  /// Takes that many lexemes as one text.
  std::string_view take_text(std::size_t count);

  void read_utility();
  bool read_plain_part();
  void read_part();
  bool read_value();
  bool read_list(View::Kind kind, std::string_view open, std::string_view close);
  std::string_view take_cast();
  std::optional<InputValue> take_value();
  std::optional<InputValue> take_number();
  std::optional<InputValue> take_string();
  void respell_type();
  bool expects_operand() const;
  bool is_structural_number() const;

  const Lexeme* first_ = nullptr;
  const Lexeme* next_ = nullptr;
  const Lexeme* last_ = nullptr;
  const Parameters* parameters_ = nullptr;
  std::string* packed_ = nullptr;
  std::vector<View> parts_;
  std::string decoded_;
  std::string list_;
  bool lacks_parameter_ = false;
  int depth_ = 0;
  std::optional<int> ordering_depth_;  ///< of the ORDER BY or GROUP BY that is open
};

}  // namespace pgconc::sql
