#pragma once

#include <map>

#include "pgconc/sql/form.hpp"

namespace pgconc::history {

/// Values by names, which are in lower case.
using SettingValues = std::map<std::string, std::string>;

/// Decides which of the sessions' settings every connection of a replay is to start with. Those are
/// the server's settings that the first transaction had, since a pool prepares all its connections
/// alike. A transaction sets the others itself.
class SharedSettings {
 public:
  /// At the start of a transaction. Returns what it must set.
  SettingValues admit(const SettingValues& session);
  /// The statement that sets one.
  sql::SharedForm form(const std::string& name);

  SettingValues shared() const;
  std::optional<std::string> search_path() const;
  /// The names of those that only the first transaction and a few more had. No script sets them.
  Strings lost() const;

 private:
  struct Candidate {
    std::string value;
    std::int64_t transactions = 0;
  };

  bool is_lost(const std::string& name, const Candidate& candidate) const;

  std::map<std::string, Candidate> candidates_;
  std::string later_path_;  ///< the first search path that is not a candidate
  std::int64_t transactions_ = 0;
  std::map<std::string, sql::SharedForm> forms_;
};

/// Whether it bears on what statements do, and not just on how their results are written.
bool is_replayed(const std::string& setting);

}  // namespace pgconc::history
