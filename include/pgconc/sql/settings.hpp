#pragma once

#include "pgconc/sql/form.hpp"

namespace pgconc::sql {

/// What a statement does to a setting, for the rest of its session.
struct SettingChange {
  std::string name;                  ///< in lower case; empty for all but the role
  std::optional<std::string> value;  ///< as set_config takes it; nothing for the default
};

/// Those of a SET, a RESET, a DISCARD ALL, or a SELECT of nothing but calls of set_config. `values`
/// are the statement's, packed.
std::vector<SettingChange> setting_changes(const Form& form, std::string_view values);

/// Gives the setting its one value, until the transaction ends.
SharedForm local_setting_form(const std::string& name);

}  // namespace pgconc::sql
