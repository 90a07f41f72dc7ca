#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pgconc::script {

inline constexpr std::size_t largest_samples = std::size_t{64} << 20U;

/// The rows of a CSV file, for \sample. It never changes, so any thread may read it.
class Samples {
 public:
  /// `csv` is UTF-8 with no NUL. Throws `UsageError`, which begins "name:line: ".
  Samples(std::string name, std::string_view csv);

  const std::string& name() const { return name_; }
  /// Each is the name of a variable.
  const std::vector<std::string>& columns() const { return columns_; }
  /// At least one.
  std::size_t rows() const { return starts_.size() / columns_.size(); }
  /// Null for NULL. The text lives as long as this object.
  const char* cell(std::size_t row, std::size_t column) const {
    const std::uint32_t start = starts_[row * columns_.size() + column];
    return start == null_cell ? nullptr : &text_[start];
  }

 private:
  class Reader;
  static constexpr std::uint32_t null_cell = UINT32_MAX;

  std::string name_;
  std::vector<std::string> columns_;
  std::string text_;                   ///< the cells, each ended by a NUL
  std::vector<std::uint32_t> starts_;  ///< in `text_`, row by row
};

/// Gives the table of a \sample. The path already starts from the script's folder. It may throw
/// `UsageError`.
using SampleLoader = std::function<std::shared_ptr<const Samples>(const std::string& path)>;

/// Appends one line that `Samples` reads back as these cells, unless all of them are NULL.
void append_csv_row(std::string& csv, const std::vector<std::optional<std::string_view>>& cells);

}  // namespace pgconc::script
