#pragma once

#include "../play/player.hpp"

namespace pgconc::explore {

/// The error of a step, without values unless the question allows them.
std::string shown_error(const Step& step, const Mix& mix);

/// Stands between the values of one counter-example and its reader. Unless the question allows
/// them, text from the user's data becomes "<text 1>" and so on, the same for equal values.
class ShownValues {
 public:
  ShownValues(const Mix& mix, const Trial& trial, const Play& play);

  /// Of a column. One that is not text holds numbers, booleans or labels of an enum.
  std::string of_column(const std::string& value, bool is_text);
  std::string of_parameter(const std::string& value, const engine::WorkloadStatement& statement,
                           std::size_t number);

 private:
  void note_plain_values(const Play& play);
  std::string placeholder(const std::string& value);
  std::string of_document(const std::string& value);

  const Mix& mix_;
  std::vector<const decltype(Play::plain_parameters)*> plain_;
  std::set<std::string> literals_ = {""};  ///< that the user wrote
  /// From samples and text columns. Some look like numbers, as that of a card does.
  std::set<std::string> texts_;
  std::optional<std::set<std::string>> plain_values_;
  std::map<std::string, std::size_t> numbers_;
};

}  // namespace pgconc::explore
