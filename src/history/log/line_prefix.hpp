#pragma once

#include "entry.hpp"

namespace pgconc::history {

/// A log_line_prefix.
class LinePrefix {
 public:
  /// They point into the line.
  struct Fields {
    std::optional<LogTime> time;
    std::string_view process;
    std::string_view session;
    std::string_view user;
    std::string_view database;
    std::string_view application;
    std::string_view sqlstate;
    std::string_view virtual_id;
    std::string_view assigned_id;
  };

  /// Throws `UsageError` if it does not tell sessions apart.
  explicit LinePrefix(std::string_view setting);

  /// Those of PostgreSQL itself, of Debian's packages, of Amazon RDS and of Azure.
  static std::vector<LinePrefix> usual();

  /// Nothing unless it matches all of `text`.
  std::optional<Fields> match(std::string_view text) const;

 private:
  struct Item {
    char escape = 0;  ///< the letter after %; 0 for `literal`
    bool is_padded = false;
    std::string literal;
  };
  struct Attempt {
    Fields fields;
    int steps_left = 2000;  ///< names of any length could otherwise be tried in endless ways
  };

  bool match_from(std::size_t index, std::string_view text, Attempt& attempt) const;
  bool match_after(std::size_t index, std::string_view text, Attempt& attempt) const;
  bool match_name(std::size_t index, std::string_view text, Attempt& attempt) const;

  std::vector<Item> items_;
};

}  // namespace pgconc::history
