#pragma once

#include "../../model/measures.hpp"

namespace pgconc::report {

/// The numbered notes that tables refer to, gravest first: failed checks, cells that did not
/// finish, errors, findings, rare rollbacks and settings. Cells with the same thing to say share a
/// note.
class Footnotes {
 public:
  explicit Footnotes(const Matrix& matrix);

  const std::vector<Note>& notes() const { return notes_; }

  /// The first of `notes`: all that bear on trust in the figures, and three findings in short.
  /// Unless `every_command`, only the first finding that has a command shows it.
  std::vector<Note> summaries(bool every_command) const;

  /// "a runs with enable_seqscan=off.", for settings that neither the header nor a label gives.
  const Strings& own_settings() const { return own_settings_; }

  bool has_rollbacks() const { return has_rollbacks_; }

  /// "[1,4]", or nothing.
  std::string references(const Cells& cells, bool only_summaries = false) const;

 private:
  void add(const Cells& cells, std::string text, Tone tone, std::string command = {});
  /// After the names of the cells.
  void say(const Cells& cells, const std::string& text, Tone tone);
  void add_errors(const Cells& task);
  void add_findings();

  const Matrix& matrix_;
  bool has_rollbacks_;
  std::vector<Note> notes_;
  std::vector<Note> summaries_;
  Strings own_settings_;
  std::multimap<const Cell*, std::size_t> numbers_;
};

}  // namespace pgconc::report
