#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "pgconc/results/statistics.hpp"

/// What every format draws. A view turns `Results` into a `Document`; a format knows nothing else.
/// All text is plain, and each format escapes it.
namespace pgconc::report {

enum class Tone { plain, good, bad, muted };

/// One cell of a table.
struct Field {
  std::string text;              ///< as people read it: "152 ±6%"
  std::optional<double> number;  ///< as spreadsheets and CSV store it, if it is a number
  int decimals = 0;              ///< how a spreadsheet shows `number`
  Tone tone = Tone::plain;
  std::optional<results::Interval> ci95;  ///< of `number`
  std::string essential;                  ///< the part of `text` to keep if it has to be shortened
};

struct Column {
  std::string header;  ///< with its unit
  bool numeric = false;
  bool optional = false;  ///< a narrow terminal may leave it out
};

struct Table {
  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<Field>> rows;
  std::size_t label_columns = 1;  ///< the leading ones, which name a row
};

struct Point {
  double y = 0;
  std::optional<results::Interval> ci95;
  std::string remark;  ///< follows a bar's figure on a page
};

struct Series {
  std::string name;
  std::vector<std::optional<Point>> points;  ///< one for each of `Chart::labels`
  bool joins_gaps = false;  ///< it was not measured where it has no point, so its line goes on
};

/// A labelled line across a chart.
struct ChartMark {
  double x = 0;
  std::string label;
};

struct Chart {
  enum class Kind { lines, bars, stacked_areas };

  /// Where the nearest table above holds the chart's numbers, as indexes into its rows. Series are
  /// consecutive rows with their names in `name_column`, or else columns with their labels there.
  struct Source {
    bool series_in_rows = true;
    std::size_t first_row = 0;
    std::size_t first_column = 0;
    std::size_t name_column = 0;
    std::size_t column_step = 1;  ///< between series in columns
  };

  Kind kind = Kind::lines;
  std::string title;
  std::string x_title;
  std::string y_title;
  std::vector<std::string> labels;  ///< one for each position along x
  std::vector<double> x;            ///< their values; empty for evenly spaced categories
  bool log_x = false;
  bool log_y = false;
  std::vector<Series> series;
  std::vector<ChartMark> marks;              ///< for categories, x counts positions from 0
  std::optional<results::Interval> y_range;  ///< to take in, so that neighbours share a scale
  std::optional<Source> source;  ///< without one, a workbook adds a table to tie the chart to
  bool starts_row = false;       ///< on a page, where the charts of a row share one legend
};

/// A paragraph, as in "[1] text  Try: command".
struct Note {
  enum class Style {
    paragraph,
    conclusion,
    card,
    sequel,  ///< of the note before it; a terminal puts it under that one's text
  };

  std::string label;
  std::string text;
  Tone tone = Tone::plain;
  std::string command;  ///< wrapped only as a shell allows, so that it can be copied
  Style style = Style::paragraph;
};

/// Source code, shown as it is.
struct Listing {
  std::string title;
  std::string text;
};

using Block = std::variant<Table, Chart, Note, Listing>;

/// In a workbook, a sheet.
struct Section {
  enum class Place {
    ordinary,
    lead,    ///< the answer; on a page it comes even before the header
    folded,  ///< on a page and in Markdown, until the reader opens it
  };

  std::string title;
  std::vector<Block> blocks;
  Place place = Place::ordinary;

  void add(Block block) { blocks.push_back(std::move(block)); }
};

/// A line of the header, as in "Target  throwaway PostgreSQL 15.18".
struct HeaderLine {
  std::string name;
  std::string value;
};

struct Document {
  std::string title;
  std::vector<HeaderLine> header;
  std::vector<Section> sections;
};

}  // namespace pgconc::report
