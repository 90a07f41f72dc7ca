#pragma once

#include <array>

#include "line_prefix.hpp"

namespace pgconc::import {

/// The format "stderr". A message goes on in lines that begin with a tab, and its DETAIL and
/// STATEMENT have lines of their own, which other sessions' lines may come before. So the latest
/// few entries wait before they go to the sink.
class StderrLog {
 public:
  StderrLog(std::vector<LinePrefix> prefixes, const EntrySink& sink)
      : prefixes_(std::move(prefixes)), sink_(sink) {}

  /// False if the line is not of this format.
  bool read(std::string_view line);
  /// Sends on the entries that wait, but for the `kept` latest.
  void flush(std::size_t kept);

  /// The first line that looked like a statement, but had another prefix.
  const std::string& unknown_prefix() const { return unknown_prefix_; }

 private:
  std::optional<LinePrefix::Fields> match(std::string_view prefix);
  void begin(const LinePrefix::Fields& fields, std::string_view label, std::string_view text);
  Entry* latest_of(std::uint64_t session);

  std::vector<LinePrefix> prefixes_;  ///< the one that last matched comes first
  const EntrySink& sink_;
  std::array<Entry, 16> ring_;
  std::size_t begun_ = 0;
  std::size_t sent_ = 0;
  Entry* open_entry_ = nullptr;        ///< to which a line with a tab belongs
  std::string* open_field_ = nullptr;  ///< of `open_entry_`
  bool in_message_ = false;
  std::string unknown_prefix_;
};

}  // namespace pgconc::import
