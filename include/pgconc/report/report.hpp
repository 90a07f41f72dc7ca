#pragma once

#include <string>
#include <string_view>

#include "pgconc/report/document.hpp"
#include "pgconc/results/results.hpp"

namespace pgconc::report {

enum class Format { table, json, csv, markdown, html, ods, xlsx, spec, junit, accept_file };

/// One of `--format`'s names. Throws `UsageError`, naming the nearest.
Format parse_format(std::string_view name);

/// The format that a file's extension names. Throws `UsageError`, listing the extensions.
Format format_of_path(const std::string& path);

/// For the three formats that only some results have: "a .spec file holds ...".
std::string purpose_of(Format format);

/// How text should look.
struct Terminal {
  bool color = false;
  std::size_t width = 100;
  bool details = false;  ///< every table and note in place of the summary; for Markdown too
};

/// The bytes of the report. The file for --accept is written where it is read, in `cli`.
std::string render(const results::Results& results, Format format, const Terminal& terminal = {});

/// In the formats that people read, and in CSV, which holds its first table.
std::string render(const Document& document, Format format, const Terminal& terminal = {});

/// The cells of a plan that has not run, for `--dry-run`.
Document plan_document(const results::Results& results);

/// "throwaway PostgreSQL 15.18, fsync on, 0.4 ms a flush"
std::string describe_target(const results::TargetRecord& target);

/// "the figures include 1 outage of 320 ms, with ..."; empty if no run had one.
std::string describe_outages(const results::Cell& cell);

/// "NOT TESTED:", or the like.
std::string label_of(const results::Gap& gap);

/// "update_random_row, serializable, 800 threads": a cell by its task and the axes that vary.
std::string describe_cell(const results::Results& results, const results::Cell& cell);

}  // namespace pgconc::report
