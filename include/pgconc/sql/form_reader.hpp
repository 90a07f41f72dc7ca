#pragma once

#include <unordered_map>

#include "pgconc/sql/form.hpp"
#include "pgconc/sql/values.hpp"

namespace pgconc::sql {

class Normalizer;

/// Splits SQL into statements, and finds the form and the values of each.
class FormReader {
 public:
  struct Read {
    SharedForm form;
    std::string_view values;  ///< packed; valid until the next call
    bool lacks_parameter = false;
    bool declares_cursor = false;  ///< the form is that of the cursor's query
    /// What stands before its first token and after its last, where that has a /* comment.
    std::string_view comments_before;
    std::string_view comments_after;
  };

  FormReader();
  ~FormReader();

  /// Both must outlive the reading. Returns why it cannot be read, if so.
  std::optional<Obstacle> open(std::string_view sql, const Parameters& parameters);
  std::size_t count() const { return statements_.size(); }
  Read read(std::size_t index);

 private:
  void split();

  std::string_view sql_;
  const Parameters* parameters_ = nullptr;
  std::vector<Lexeme> lexemes_;
  std::vector<std::pair<std::size_t, std::size_t>> statements_;
  std::unique_ptr<Normalizer> normalizer_;
  std::string values_;
  std::string key_;
  std::unordered_map<std::uint64_t, SharedForm> forms_;
  std::size_t bytes_ = 0;  ///< of `forms_`
};

/// Whether text can stand in a script or a CSV file.
bool is_utf8_text(std::string_view text);

}  // namespace pgconc::sql
