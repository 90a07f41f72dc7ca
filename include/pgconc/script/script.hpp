#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pgconc/base/clock.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/base/source_location.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/script/samples.hpp"
#include "pgconc/script/value.hpp"
#include "pgconc/sql/statement.hpp"

/// The syntax of pgbench's script language.
namespace pgconc::script {

inline constexpr std::size_t largest_file = std::size_t{16} << 20U;
inline constexpr std::size_t most_commands = 100'000;
inline constexpr int deepest_nesting = 500;  ///< of an expression, and of \if

/// A use of a variable.
struct Reference {
  Slot slot = 0;
  SourceLocation location;
  bool is_quoted = false;  ///< written :'name', so it is pasted as an SQL string
  /// These two are for `Reading::pgbench`. An optional one that is not set stays as it is written,
  /// or is a NULL parameter.
  bool is_optional = false;
  bool is_in_text = false;  ///< inside quotes or a comment
  bool is_name = false;     ///< written :"name", as in psql
};

// clang-format off
enum class Operation : std::uint8_t {
  constant, variable, is_set, choose,
  logical_and, logical_or, logical_not, is,
  add, subtract, multiply, divide, modulo,
  equal, not_equal, less, less_or_equal,
  bit_and, bit_or, bit_xor, shift_left, shift_right,
  abs, least, greatest, debug, pi, sqrt, ln, exp, pow, to_int, to_double,
  random, random_exponential, random_gaussian, random_zipfian,
  hash_murmur2, hash_fnv1a, permute,
};
// clang-format on

/// `choose` is CASE: its arguments are conditions and results in turn, then the ELSE result.
struct Expression {
  Operation operation = Operation::constant;
  Value constant;
  Slot slot = 0;
  std::vector<Expression> arguments;
  int depth = 1;
};

/// An SQL command, cut at its variables: pieces[0], references[0], pieces[1], and so on.
struct Sql {
  enum class Capture : std::uint8_t { none, gset, aset, gexec };

  std::vector<std::string> pieces;
  std::vector<Reference> references;
  std::string keyword;  ///< its first word, in lower case
  std::string comment;  ///< the last "--" comment above it
  Capture capture = Capture::none;
  std::string prefix;                        ///< for the names of captured columns
  std::shared_ptr<const std::string> input;  ///< the rows of a COPY FROM STDIN

  /// A lone semicolon, which is a round trip all the same.
  bool is_empty() const { return references.empty() && (pieces.empty() || pieces[0].empty()); }
  /// The command with $1, $2, ... in place of its variables.
  std::string with_placeholders() const;
  /// The command with :names, as it was written.
  std::string as_written(const Symbols& symbols) const;
  /// More than one where "\;" joins them. Each variable is a parameter there. None for a
  /// command that is not SQL.
  std::vector<sql::Statement> statements() const;
  /// As in scratch_:client_id, which works only if the value is pasted in.
  bool has_variable_in_name() const;
};

/// The characters that \fresh puts before a text.
inline constexpr std::size_t fresh_text_length = 10;

/// What \fresh makes, and the variables that it makes it from.
struct FreshKey {
  enum class Type : std::uint8_t { integer, bigint, uuid, text };

  Type type = Type::bigint;
  std::size_t limit = SIZE_MAX;  ///< of text, in characters
  Slot client = 0;
  Slot seed = 0;
  Slot counter = 0;  ///< of the client's keys so far; no script can name it
};

/// Conditionals are compiled to jumps, which only go forward: every script ends.
struct Command {
  enum class Kind : std::uint8_t {
    sql,
    set,          ///< `slot` = `expression`
    set_text,     ///< `slot` = `sql`, with its variables pasted in
    sample,       ///< `columns` = a row of `samples`
    fresh,        ///< `slot` = a new key
    sleep,        ///< for `expression` times `unit`
    jump_unless,  ///< to `target`, unless `expression` is true
    jump,
    start_pipeline,
    sync_pipeline,
    end_pipeline,
  };

  Kind kind = Kind::sql;
  SourceLocation location;
  Sql sql;
  Expression expression;
  Slot slot = 0;
  Duration unit{};
  std::size_t target = 0;
  std::shared_ptr<const Samples> samples;
  std::vector<Slot> columns;
  FreshKey fresh;
  std::size_t listed = 0;  ///< its place in `Script::listing`
};

struct Script {
  std::string name;
  std::vector<Command> commands;
  std::vector<Reference> reads;  ///< every use of a variable, in order
  Strings listing;  ///< the first line of each command as it is written, \endif included

  bool has(Command::Kind kind) const;
};

/// pgbench takes every :name for a variable, also inside quotes, and lacks pgconc's additions. It
/// finds a fault in a pipeline only when a client gets there. `psql` adds psql's meta-commands to
/// pgconc's, and reads the files that they name.
enum class Reading { pgconc, pgbench, psql };

/// Parses `text`, whose lines end in "\n", adding its variables to `symbols`.
/// Throws `UsageError`, which begins "name:line:column: ". Without a `loader`, \sample is refused.
Script parse(const std::string& name, std::string_view text, Symbols& symbols,
             const SampleLoader& loader = {}, Reading reading = Reading::pgconc);

/// Throws `UsageError` at the first use of a variable that is not in `given`, and that none of
/// `scripts` could ever set.
void check_variables(const std::vector<const Script*>& scripts, const Symbols& symbols,
                     const std::set<std::string>& given);

}  // namespace pgconc::script
