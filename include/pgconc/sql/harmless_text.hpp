#pragma once

#include "pgconc/sql/form.hpp"

/// A script goes into every results file and report, so a value from the log may stand in it only
/// if it cannot be a secret. These go by the text alone.
namespace pgconc::sql {

/// Of up to six digits, so not a card's or a telephone's.
bool is_small_number(std::string_view text);

/// Punctuation, a truth value, an interval, a date format, or another of the server's own words.
bool is_servers_vocabulary(std::string_view text);

/// As a table's or a setting's name, with any schema.
bool looks_like_name(std::string_view text);

/// As a key that a programmer chose: letters and underscores.
bool looks_like_field(std::string_view text);

using IsPublic = std::function<bool(std::string_view)>;

/// Whether the form has a literal that no variable can replace, and that may be private.
/// `is_public` is asked about the strings that do not show it themselves.
bool holds_private_text(const Form& form, const IsPublic& is_public);

}  // namespace pgconc::sql
