#pragma once

#include <string>
#include <string_view>

/// Results are shared, so they hold no text from the user's rows. A server's messages often do.
namespace pgconc::results {

/// A server's message, perhaps with its detail and context after it.
struct ServerText {
  std::string text;
  std::string sqlstate;
  bool is_raised = false;  ///< a function wrote it, so a value may stand anywhere in it
  std::string known;       ///< text that is no data, such as the SQL that failed
};

/// Whether an error from this source file of the server has a function's own words.
bool is_raised_in(std::string_view source_file);

/// With "…" for each word that could be from a value and is not among those of `known`.
std::string without_values(const ServerText& message);

/// The same for text of which any word could be from a value.
std::string only_known_words(std::string_view text, std::string_view known);

}  // namespace pgconc::results
