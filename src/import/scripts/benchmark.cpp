#include <fmt/core.h>

#include "../logic/logic.hpp"
#include "../logic/producers.hpp"
#include "constants.hpp"
#include "names.hpp"
#include "pgconc/script/script.hpp"
#include "pgconc/sql/tags.hpp"
#include "script_text.hpp"

namespace pgconc::import {
namespace {

/// Every connection prepares every statement, and every report lists every script.
constexpr std::size_t most_scripts = 200;

/// Reads the script back as a run will. Nothing if that fails.
std::optional<script::Script> parse_back(const Draft& draft, const ScriptText& written,
                                         const std::vector<File>& samples) {
  script::Symbols symbols;
  try {
    script::Script script =
        script::parse(draft.name, written.text, symbols, [&](const std::string& path) {
          return std::make_shared<script::Samples>(
              path, (path == samples[0].name ? samples[0] : samples.back()).text);
        });
    script::check_variables({&script}, symbols, {});
    const auto is_sql = [](const script::Command& command) {
      return command.kind == script::Command::Kind::sql;
    };
    const std::size_t statements = count_if(script.commands, is_sql);
    if (statements == written.statements) return script;
  } catch (const UsageError&) {
    // The server refused such a statement too, but its error may not be in the log.
  }
  return std::nullopt;
}

/// After the route in its comments, or else after what it does. It also notes the source lines.
std::string read_tags(const Strings& comments, Draft& draft) {
  std::string route;
  for (const std::string& comment : comments) {
    const sql::Tags tags(comment);
    if (route.empty()) route = tags.route;
    draft.sources.push_back(tags.source);
  }
  return route.empty() ? shape_name(draft.shape) : to_lower(plain_name(route));
}

class BenchmarkMaker {
 public:
  BenchmarkMaker(const LoggedMix& mix, db::Session* database, const Rehearsal* rehearsal)
      : mix_(mix),
        catalog_(database, mix.settings.search_path()),
        left_out_(mix.left_out),
        notes_{{}, mix.warnings} {
    if (rehearsal == nullptr) return;
    std::string match;
    const bool matches = judge(*rehearsal, catalog_, match);
    benchmark_.rehearsal = match + (matches ? "" : ". Not used");
    if (matches) {
      past_ = &rehearsal->past;
    } else {
      notes_.warnings.emplace_back(
          "The dump of --start does not match the log, so it was not used. "
          "It must be from just before the log's first statement.");
    }
  }

  Benchmark make(const std::string& name) {
    left_out_.add(Obstacle::rare, {}, mix_.shapes.forgotten(), true);
    const RowSieve sieve(mix_);
    std::vector<ScriptSource> candidates;
    for (const Shapes::Group* group : mix_.shapes.ranked()) {
      WholeRows whole = sieve.whole_rows(*group);
      left_out_.add(whole.others, group->shape, group->count - whole.count);
      if (whole.count > 0) candidates.push_back({&group->shape, group->comments, std::move(whole)});
    }
    for (const ScriptSource& candidate : candidates) branches_.add(*candidate.shape);
    give_producers(candidates, produced_shapes_, catalog_);
    for (ScriptSource& candidate : candidates) {
      const std::int64_t count = candidate.whole.count;
      if (count == 0) continue;
      if (const std::optional<Obstacle> reason = add_script(candidate))
        left_out_.add(*reason, *candidate.shape, count);
    }
    if (benchmark_.scripts.empty()) refuse_all(left_out_);
    for (const auto& [reason, count] : left_out_.totals())
      benchmark_.left_out.push_back({std::string(describe(reason)), count});
    for (std::vector<Benchmark::Share>* shares : {&benchmark_.scripts, &benchmark_.left_out})
      sort_by(*shares, [](const Benchmark::Share& share) { return -share.transactions; });
    add_figures();
    list_untested();
    benchmark_.files.push_back({config_name, config_text(benchmark_, name, mix_)});
    benchmark_.keys = std::move(notes_.keys);
    benchmark_.warnings = std::move(notes_.warnings);
    return std::move(benchmark_);
  }

 private:
  void infer(Draft& draft) {
    const std::vector<RowRead> reads = find_row_reads(draft, *past_, catalog_);
    infer_flows(draft, reads, *past_, catalog_);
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
    infer_next_texts(draft, *past_, catalog_);
    infer_guards(draft, reads, *past_, branches_, catalog_);
    note_skipped_conflicts(draft, notes_);
    guess_types(draft, catalog_);
    assign_variables(draft, catalog_);
    name_variables(draft);
    drop_orphans(draft, catalog_, notes_);
  }

  /// Returns why it could not.
  std::optional<Obstacle> add_script(ScriptSource& candidate) {
    const Shape& shape = *candidate.shape;
    if (benchmark_.scripts.size() == most_scripts) return Obstacle::rare;
    if (holds_private_text(shape, catalog_)) return Obstacle::holds_text;
    Draft draft(shape, std::move(candidate.whole), catalog_);
    draft.name = unused_name(read_tags(candidate.comments, draft), names_);
    if (const auto& key = candidate.produced) {
      Input& input = draft.inputs[draft.places[key->step][key->place]];
      input.role = ValuePosition::Role::compared;
      input.table = key->table;
      input.column = key->column;
      draft.has_producer = true;
    }
    infer(draft);
    std::vector<File> samples = sample_files(draft);
    std::optional<ScriptText> text = script_text(draft, samples);
    const std::optional<script::Script> script =
        text ? parse_back(draft, *text, samples) : std::nullopt;
    if (!script) {
      names_.erase(draft.name);
      return text ? Obstacle::unreadable : Obstacle::holds_text;
    }
    if (const std::string refusal = refusal_of(*script); !refusal.empty()) {
      // Text may only look like a time or a UUID.
      for (Input& input : draft.inputs) input.guessed_type.clear();
      std::optional<ScriptText> plain = script_text(draft, samples);
      if (refusal_of(parse_back(draft, *plain, samples).value_or(*script)).empty()) {
        text = std::move(plain);
      } else if (refusals_.insert(refusal.substr(refusal.find(' '))).second) {
        notes_.warnings.push_back(
            fmt::format("The database refuses {}.sql:{}", draft.name, refusal));
      }
    }
    count_inferences(draft);
    if (changes_every_row(shape)) {
      notes_.warnings.push_back(fmt::format(
          "{}.sql has an UPDATE or a DELETE with no WHERE. Check that the application does too.",
          draft.name));
    }
    shapes_.push_back(&shape);
    benchmark_.scripts.push_back({draft.name + ".sql", draft.count});
    benchmark_.files.push_back({draft.name + ".sql", std::move(text->text)});
    for (File& file : samples) benchmark_.files.push_back(std::move(file));
    return std::nullopt;
  }

  void count_inferences(const Draft& draft) {
    Benchmark::Inferences& counts = benchmark_.inferences;
    counts.joins += is_joined(draft.shape) ? 1 : 0;
    for (const Amendment& amendment : draft.amendments) {
      counts.flows += static_cast<std::int64_t>(amendment.flows.size());
      counts.guards += (amendment.guard ? 1 : 0) + (amendment.unless.empty() ? 0 : 1);
    }
    if (draft.unknown_columns.empty()) return;
    uninferred_.push_back({draft.name + "_values", 0,
                           one_line(fmt::format("may compute {} from a read, but {}.sql writes the "
                                                "logged value; import with --start to find out",
                                                join(draft.unknown_columns, ", "), draft.name))});
  }

  void list_untested() {
    std::vector<OmittedOperation>& untested = benchmark_.untested = left_out_.untested(shapes_);
    untested.insert(untested.end(), uninferred_.begin(), uninferred_.end());
    for (OmittedOperation& each : untested) each.name = unused_name(each.name, names_);
    for (const std::string& reason : mix_.unseen)
      untested.push_back({unused_name("unseen_transactions", names_), 0, reason});
    if (!untested.empty()) benchmark_.files.push_back(left_out_file(untested));
  }

  /// A line number and the server's message. Empty if it takes every statement.
  std::string refusal_of(const script::Script& script) {
    constexpr std::string_view preparable[] = {"select", "insert", "update", "delete", "with"};
    for (const script::Command& command : script.commands) {
      if (!contains(preparable, command.sql.keyword) || command.sql.statements().size() != 1)
        continue;
      const std::string refusal = catalog_.refusal(command.sql.with_placeholders());
      if (!refusal.empty()) return fmt::format("{}: {}", command.location.line, refusal);
    }
    return {};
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

  const LoggedMix& mix_;
  KnownTables catalog_;
  Past logged_ = past_in_log(mix_, catalog_);
  const Past* past_ = &logged_;
  Omissions left_out_;
  std::vector<OmittedOperation> uninferred_;
  Branches branches_;
  std::deque<Shape> produced_shapes_;
  std::vector<const Shape*> shapes_;  ///< of the scripts
  Notes notes_;
  std::set<std::string> names_;
  std::set<std::string> refusals_;
  Benchmark benchmark_;
};

}  // namespace

Benchmark make_benchmark(const LoggedMix& mix, const std::string& name, db::Session* database,
                         const Rehearsal* rehearsal) {
  return BenchmarkMaker(mix, database, rehearsal).make(name);
}

}  // namespace pgconc::import
