#pragma once

#include <memory>

#include "pgconc/base/text.hpp"
#include "pgconc/sql/statement.hpp"

namespace pgconc::sql {

/// Why a statement or its transaction cannot be sent again, on another connection. The text of a
/// statement shows some of these, and a history the others.
enum class Obstacle : std::uint8_t {
  at_edge,
  torn,
  cut,
  only_slow,
  failed,
  no_parameters,
  cut_parameters,
  copy,
  changes_schema,
  session_state,
  cursor,
  fast_path,
  two_phase,
  too_long,
  not_utf8,
  unreadable,
  holds_text,
  rare,
};

/// A token, or a place for a value. `Text` is a view while a statement is read.
template <typename Text>
struct BasicPart {
  enum class Kind : std::uint8_t {
    word,
    quoted_name,
    symbol,
    constant,  ///< a literal that no variable could replace, as in ORDER BY 1
    value,     ///< `text` is the type of a literal such as DATE '2025-03-01'
    in_list,   ///< IN (...); `text` is the cast that each element has
    array,     ///< ARRAY[...], likewise
  };

  Kind kind = Kind::symbol;
  bool is_spaced = false;  ///< from the part before it
  Text text;               ///< as it was typed

  bool holds_value() const { return kind >= Kind::value; }
  bool is_name() const { return kind == Kind::word || kind == Kind::quoted_name; }

  /// Whether it is this symbol, or this keyword in any case. Inline, its length settles most cases.
  [[gnu::always_inline]] bool is(std::string_view lower) const {
    return text.size() == lower.size() && has_letters_of(lower);
  }
  [[gnu::always_inline]] bool is_any(std::initializer_list<std::string_view> spellings) const {
    bool found = false;
    for (const std::string_view each : spellings) found = found || is(each);
    return found;
  }
  /// `lower` is as long as the text.
  bool has_letters_of(std::string_view lower) const {
    return (kind == Kind::word || kind == Kind::symbol) &&
           std::equal(lower.begin(), lower.end(), text.begin(), [](char wanted, char typed) {
             return wanted == (typed >= 'A' && typed <= 'Z' ? typed - 'A' + 'a' : typed);
           });
  }
};

using FormPart = BasicPart<std::string>;
using Parts = std::vector<FormPart>;

/// A statement without its values.
struct Form {
  enum class Kind : std::uint8_t {
    work,
    chatter,
    unsupported,  ///< for `obstacle`
    begin,
    commit,
    rollback,
    set_transaction,
    set_session,    ///< `modes` are the session's defaults from now on
    reset_session,  ///< they are the server's again
    local_setting,  ///< work inside a transaction, and chatter outside one
    savepoint,      ///< the one value of these three is the savepoint's name
    release,
    rollback_to,
  };

  /// Works out the rest.
  Form(Parts from, std::uint64_t identity);

  /// It is the application's own work, whether or not a script can do it.
  bool is_operation() const { return kind == Kind::work || kind == Kind::unsupported; }
  bool delimits() const {
    return kind == Kind::begin || kind == Kind::commit || kind == Kind::rollback;
  }

  Parts parts;
  std::uint64_t hash;
  Kind kind = Kind::work;
  std::optional<Obstacle> obstacle;
  Modes modes;
  bool chains = false;
  bool is_select = false;  ///< by its first word
  bool only_reads_tables = false;
  bool reads_last_id = false;      ///< by currval or lastval
  bool is_administration = false;  ///< as VACUUM, GRANT and ALTER SYSTEM
  bool is_broken = false;          ///< no whole statement looks like this; it errs towards false
  bool changes_every_row = false;  ///< an UPDATE or a DELETE with no WHERE
  /// Of an UPDATE or a DELETE: the hash that it would have without each line of its condition.
  std::vector<std::uint64_t> first_lines;
  std::size_t bytes = 0;  ///< of memory, roughly
};

using SharedForm = std::shared_ptr<const Form>;

}  // namespace pgconc::sql
