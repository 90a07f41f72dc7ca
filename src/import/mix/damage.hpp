#pragma once

#include <map>

#include "form.hpp"

/// A log may have been through a program that shortens lines or drops some, and that leaves no
/// mark. But the server logs only statements that it could parse, so a broken one gives it away.
namespace pgconc::import {

/// Whether no whole statement looks like this. It errs towards false.
bool is_broken(const Parts& parts);

/// An UPDATE or a DELETE with no WHERE, which is the worst that a cut can leave.
bool changes_every_row(const Parts& parts);

/// `line` is the length of a statement's longest line.
class Damage {
 public:
  void note_statement(std::size_t line, const Form& form);
  /// A broken statement that got no error, and whose lines looked whole.
  void note_broken(std::size_t line) { ++broken_[line]; }

  bool is_seen() const { return !broken_.empty(); }
  /// Whether a line of this length may have been shortened.
  bool may_be_shortened(std::size_t line) const;
  /// The broken statements that shortened lines do not explain.
  std::int64_t unexplained() const;

 private:
  std::map<std::size_t, std::int64_t> broken_;
  std::size_t longest_ = 0;
  std::uint64_t longest_form_ = 0;
  bool several_are_longest_ = false;
  bool longest_changes_every_row_ = false;
};

}  // namespace pgconc::import
