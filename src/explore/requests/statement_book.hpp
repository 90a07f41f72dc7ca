#pragma once

#include "../play/known_statement.hpp"
#include "../tables/changes.hpp"
#include "pgconc/app/conversation.hpp"
#include "pgconc/base/guarded.hpp"
#include "pgconc/sql/form_reader.hpp"

namespace pgconc::explore {

/// Some applications commit, or write more, after their answer.
inline constexpr Duration time_for_late_work = std::chrono::milliseconds(100);

/// The proxy cuts a longer one short.
inline constexpr std::size_t longest_whole_value = 190;

/// What an application sends again and again, with other values. Its SQL has none of those.
struct RequestStatement : KnownStatement {
  /// "column = value", by which it finds rows.
  struct Lookup {
    std::string table;  ///< its bare name; empty if the statement does not say
    std::string column;
    std::size_t value = 0;  ///< its position
  };
  using KnownStatement::KnownStatement;

  bool is_work() const { return !is_aside && !is_control; }

  /// It uses no table, and neither begins nor ends a transaction.
  bool is_aside = false;
  /// It only begins, sets up or ends a transaction, as pollers and requests do alike.
  bool is_control = false;
  std::vector<Lookup> lookups;
};

struct SeenStatement {
  const RequestStatement* form = nullptr;
  Values values;       ///< literals and parameters alike
  std::string source;  ///< as "app/jars.rb:14", if a comment says so
};

/// Knows each statement by its form, whatever its values. Any thread may use it.
class StatementBook {
 public:
  /// `catalog` must outlive it.
  explicit StatementBook(const Catalog& catalog) : catalog_(catalog) {}

  SeenStatement read(const app::ProxiedStatement& execution);
  /// The same in every play for that use of the form within a request, counted from 0.
  std::size_t number_of(const RequestStatement* form, std::size_t use);

  /// Takes such statements for the work of a poller, and not of a request.
  void add_idle(const std::string& sql);
  /// No other thread may add one meanwhile.
  bool is_idle(const RequestStatement* form) const { return idle_.count(form) > 0; }
  /// Whether any statement has chosen an isolation level.
  bool names_level();

 private:
  const Catalog& catalog_;
  std::set<const RequestStatement*> idle_;
  Mutex mutex_;
  sql::FormReader reader_ GUARDED_BY(mutex_);
  std::map<std::vector<std::uint64_t>, RequestStatement> forms_ GUARDED_BY(mutex_);
  std::map<std::pair<const RequestStatement*, std::size_t>, std::size_t> numbers_
      GUARDED_BY(mutex_);
};

}  // namespace pgconc::explore
