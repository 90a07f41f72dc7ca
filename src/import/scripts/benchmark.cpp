#include <fmt/core.h>

#include "constants.hpp"
#include "names.hpp"
#include "pgconc/script/script.hpp"
#include "script_text.hpp"

namespace pgconc::import {
namespace {

/// Every connection prepares every statement, and every report lists every script.
constexpr std::size_t most_scripts = 200;

/// Reads the script back as a run will. Nothing if that fails.
std::optional<script::Script> parse_back(const Draft& draft, const std::string& text,
                                         const std::string& csv) {
  script::Symbols symbols;
  try {
    script::Script script = script::parse(draft.name, text, symbols, [&](const std::string& path) {
      return std::make_shared<script::Samples>(path, csv);
    });
    script::check_variables({&script}, symbols, {});
    const auto is_sql = [](const script::Command& command) {
      return command.kind == script::Command::Kind::sql;
    };
    const std::size_t statements =
        std::count_if(script.commands.begin(), script.commands.end(), is_sql);
    if (statements == draft.shape.steps.size() + (draft.shape.is_block ? 2 : 0)) return script;
  } catch (const UsageError&) {
    // The server refused such a statement too, but its error may not be in the log.
  }
  return std::nullopt;
}

class BenchmarkMaker {
 public:
  BenchmarkMaker(const Mix& mix, db::Session* database)
      : mix_(mix),
        catalog_(database, mix.settings.search_path()),
        left_out_(mix.left_out),
        notes_{{}, mix.warnings} {}

  Benchmark make(const std::string& name) {
    left_out_.add(Reason::rare, {}, mix_.shapes.forgotten(), true);
    const RowSieve sieve(mix_);
    for (const Shapes::Group* group : mix_.shapes.ranked()) {
      WholeRows whole = sieve.whole_rows(*group);
      const std::int64_t count = whole.count;
      left_out_.add(whole.others, group->shape, group->count - count);
      if (count == 0) continue;
      if (const std::optional<Reason> reason = add_script(group->shape, std::move(whole)))
        left_out_.add(*reason, group->shape, count);
    }
    if (benchmark_.scripts.empty()) refuse_all(left_out_);
    for (const auto& [reason, count] : left_out_.totals())
      benchmark_.left_out.push_back({std::string(describe(reason)), count});
    for (std::vector<Benchmark::Share>* shares : {&benchmark_.scripts, &benchmark_.left_out}) {
      std::stable_sort(shares->begin(), shares->end(), [](const auto& one, const auto& other) {
        return one.transactions > other.transactions;
      });
    }
    add_figures();
    list_untested();
    benchmark_.files.push_back({config_name, config_text(benchmark_, name, mix_)});
    benchmark_.keys = std::move(notes_.keys);
    benchmark_.warnings = std::move(notes_.warnings);
    return std::move(benchmark_);
  }

 private:
  /// Returns why it could not.
  std::optional<Reason> add_script(const Shape& shape, WholeRows whole) {
    if (benchmark_.scripts.size() == most_scripts) return Reason::rare;
    if (holds_private_text(shape, catalog_)) return Reason::holds_text;
    Draft draft(shape, std::move(whole), catalog_);
    draft.name = unused_name(shape_name(shape), names_);
    for (std::size_t step = 0; step < draft.outlines.size(); ++step) {
      if (!draft.outlines[step].insert) continue;
      if (!catalog_.has_database()) {
        add_once(notes_.warnings,
                 std::string("With no schema, pgconc guessed the unique keys. "
                             "If inserts fail, import with --load DUMP or --dsn."));
      }
      freshen_keys(draft, step, catalog_, notes_);
      pass_on_ids(draft, step, catalog_, notes_);
    }
    assign_variables(draft, catalog_);
    name_variables(draft);
    drop_orphans(draft, catalog_, notes_);
    std::string csv = samples_text(draft);
    std::optional<std::string> text = script_text(draft, !csv.empty());
    const std::optional<script::Script> script =
        text ? parse_back(draft, *text, csv) : std::nullopt;
    if (!script) {
      names_.erase(draft.name);
      return text ? Reason::unreadable : Reason::holds_text;
    }
    try_on_server(*script);
    if (changes_every_row(shape)) {
      notes_.warnings.push_back(fmt::format(
          "{}.sql has an UPDATE or a DELETE with no WHERE. Check that the application does too.",
          draft.name));
    }
    shapes_.push_back(&shape);
    benchmark_.scripts.push_back({draft.name + ".sql", draft.count});
    benchmark_.files.push_back({draft.name + ".sql", std::move(*text)});
    if (!csv.empty()) benchmark_.files.push_back({draft.name + ".csv", std::move(csv)});
    return std::nullopt;
  }

  void list_untested() {
    std::vector<OmittedOperation>& untested = benchmark_.untested = left_out_.untested(shapes_);
    for (OmittedOperation& each : untested) each.name = unused_name(each.name, names_);
    for (const std::string& reason : mix_.unseen)
      untested.push_back({unused_name("unseen_transactions", names_), 0, reason});
    if (!untested.empty()) benchmark_.files.push_back(left_out_file(untested));
  }

  void try_on_server(const script::Script& script) {
    constexpr std::string_view preparable[] = {"select", "insert", "update", "delete", "with"};
    for (const script::Command& command : script.commands) {
      if (!contains(preparable, command.sql.keyword) || command.sql.statements().size() != 1)
        continue;
      const std::string refusal = catalog_.refusal(command.sql.with_placeholders());
      if (refusal.empty()) continue;
      if (refusals_.insert(refusal).second) {
        notes_.warnings.push_back(fmt::format("The database refuses {}.sql:{}: {}", script.name,
                                              command.location.line, refusal));
      }
      return;
    }
  }

  void add_figures() {
    benchmark_.bytes = mix_.log.bytes;
    benchmark_.statements = mix_.statements;
    benchmark_.retries = mix_.retries;
    benchmark_.chatter = mix_.chatter;
    benchmark_.seconds = mix_.traffic.seconds();
    benchmark_.clients = mix_.traffic.peak_sessions();
    std::int64_t covered = 0;
    for (const Benchmark::Share& script : benchmark_.scripts) covered += script.transactions;
    if (benchmark_.seconds == 0) return;
    const double rate = static_cast<double>(covered) / mix_.traffic.busy_seconds() / mix_.share;
    benchmark_.rate = to_number(fmt::format("{:.3g}", rate));
  }

  const Mix& mix_;
  KnownTables catalog_;
  Omissions left_out_;
  std::vector<const Shape*> shapes_;  ///< of the scripts
  Notes notes_;
  std::set<std::string> names_;
  std::set<std::string> refusals_;
  Benchmark benchmark_;
};

}  // namespace

Benchmark make_benchmark(const Mix& mix, const std::string& name, db::Session* database) {
  return BenchmarkMaker(mix, database).make(name);
}

}  // namespace pgconc::import
