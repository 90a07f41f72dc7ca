#pragma once

#include <map>

#include "../../model/matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// The numbered notes that tables refer to, gravest first: failed checks, cells that did not
/// finish, errors, findings, rare rollbacks and settings. Cells with the same thing to say share a
/// note.
class Footnotes {
 public:
  explicit Footnotes(const Matrix& matrix);

  const std::vector<Note>& notes() const { return notes_; }

  bool has_rollbacks() const { return has_rollbacks_; }

  /// "[1,4]", or nothing.
  std::string references(const Cells& cells) const;

 private:
  void add(const Cells& cells, std::string text, Tone tone, std::string command = {});
  void add_failed_checks();
  void add_unfinished();
  void add_outages();
  void add_errors();
  void add_cell_notes();
  void add_findings();
  void add_rollbacks();
  void add_settings();

  const Matrix& matrix_;
  bool has_rollbacks_;
  std::vector<Note> notes_;
  std::multimap<const results::Cell*, std::size_t> numbers_;
};

}  // namespace pgconc::report
