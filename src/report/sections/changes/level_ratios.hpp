#pragma once

#include "../../model/changes.hpp"

namespace pgconc::report {

/// Each cell against its like at the weakest level, as `--baseline` with that level judges it.
/// There are none if the baseline is a level, since that has a section of its own.
class LevelRatios {
 public:
  /// `matrix` must outlive it.
  explicit LevelRatios(const Matrix& matrix);

  /// Of those of `cells` that have one.
  Matches of(const Cells& cells) const;

  /// The levels side by side, and notes on how to read that.
  std::vector<Block> blocks() const;

  /// What casts doubt on some ratios, where neither marks nor footnotes say it.
  std::vector<Note> doubts() const;

  /// What each level costs, the strongest first.
  std::vector<Note> conclusion() const;

 private:
  Field field_of(const Cell* cell) const;
  /// A line for each task, and a column for each value of `axis`.
  Blocks across(std::string title, const Cells& cells, std::string_view axis) const;

  const Matrix& matrix_;
  std::map<const Cell*, analysis::Match> matches_;
};

}  // namespace pgconc::report
