#include "conflict_model.hpp"

#include <cmath>

namespace pgconc::bench {
namespace {

/// The uses of one statement in the plays of its script.
struct Uses {
  std::size_t script = 0;
  std::size_t statement = 0;
  double plays = 0;  ///< of the script
  std::vector<std::pair<const SoloPlay*, const SoloStep*>> steps;

  /// For each play of the script.
  template <typename Figure>
  double mean(const Figure& figure) const {
    double sum = 0;
    for (const auto& use : steps) sum += static_cast<double>(figure(*use.second));
    return sum / plays;
  }

  double work(std::int64_t table, double TableWork::*figure) const {
    return mean([&](const SoloStep& step) {
      const auto found = step.work.find(table);
      return found == step.work.end() ? 0 : found->second.*figure;
    });
  }

  /// How often it holds for the steps of two clients.
  template <typename Predicate>
  double share_of_pairs(const Predicate& holds) const {
    double pairs = 0;
    double hits = 0;
    for (const auto& [play, step] : steps) {
      for (const auto& [other_play, other] : steps) {
        if (play->client >= other_play->client) continue;
        ++pairs;
        hits += holds(*step, *other) ? 1 : 0;
      }
    }
    return pairs > 0 ? hits / pairs : 0;
  }

  double same_keys() const {
    return share_of_pairs([](const SoloStep& a, const SoloStep& b) { return a.keys == b.keys; });
  }
};

std::vector<Uses> uses_in(const PlayedMix& mix) {
  std::map<std::size_t, Uses> by_statement;
  for (std::size_t script = 0; script < mix.scripts.size(); ++script) {
    const std::vector<SoloPlay>& plays = mix.scripts[script].plays;
    for (const SoloPlay& play : plays) {
      for (const SoloStep& step : play.steps) {
        const Uses none{script, step.statement, static_cast<double>(plays.size())};
        by_statement.emplace(step.statement, none).first->second.steps.emplace_back(&play, &step);
      }
    }
  }
  std::vector<Uses> all;
  for (auto& entry : by_statement) all.push_back(std::move(entry.second));
  return all;
}

const PredicateLocks& locks_on(const SoloStep& step, std::int64_t relation) {
  static const PredicateLocks none;
  const auto found = step.locks.find(relation);
  return found == step.locks.end() ? none : found->second;
}

/// Whether the writer's values include the reader's keys, as in a check before an insert.
bool writes_what_it_reads(const Uses& reader, const Uses& writer) {
  std::size_t plays = 0;
  for (const auto& [play, read] : reader.steps) {
    for (const auto& [same_play, write] : writer.steps) {
      const Strings& values = write->values;
      if (play == same_play &&
          any_of(read->keys, [&](const auto& key) { return contains(values, key); }))
        ++plays;
    }
  }
  return 2 * plays > reader.steps.size();
}

std::optional<Dependency> dependency_of(const PlayedMix& mix, const Uses& reader, std::int64_t oid,
                                        const Uses& writer) {
  const PlayedRelation& relation = mix.relations.at(oid);
  const PlayedRelation& table = mix.relations.at(relation.table);
  const bool is_index = relation.table != oid;
  const double changed = writer.work(relation.table, &TableWork::changed);
  // An insert that met a key of the load's was not counted.
  const double inserted = std::max(
      writer.work(relation.table, &TableWork::inserted), writer.mean([&](const SoloStep& step) {
        return !step.plan.buffers && contains(step.plan.inserts_into, table.bare_name);
      }));
  if (changed + inserted == 0) return std::nullopt;
  const double entries = inserted + writer.work(relation.table, &TableWork::moved);

  Dependency found{{"same_rows", mix.places[reader.statement], mix.places[writer.statement],
                    table.name, is_index ? relation.name : "", "row"},
                   reader.script,
                   writer.script,
                   reader.statement,
                   oid};
  found.is_mutual = writes_what_it_reads(reader, writer);
  // Writes are taken to go where the reads go, if those are concentrated, and else anywhere.
  const auto chance_at = [&](std::set<std::string> PredicateLocks::*places, double size,
                             double writes) {
    const double shared = reader.share_of_pairs([&](const SoloStep& a, const SoloStep& b) {
      return any_of(locks_on(a, oid).*places,
                    [&](const auto& place) { return (locks_on(b, oid).*places).count(place) > 0; });
    });
    const double share = reader.mean([&](const SoloStep& step) {
      return (locks_on(step, oid).*places).size();
    }) / size;
    return std::min(1.0,
                    std::max(shared * std::min(writes, 1.0), found.is_mutual ? 0 : share * writes));
  };
  const double of_rows = chance_at(&PredicateLocks::rows, table.rows, changed);
  const double of_pages =
      chance_at(&PredicateLocks::pages, relation.pages, is_index ? entries : changed);
  const double of_whole = reader.mean([&](const SoloStep& step) {
    return locks_on(step, oid).is_whole;
  }) * std::min(1.0, is_index ? entries : changed + inserted);
  found.chance = found.real_chance = std::max({of_rows, of_pages, of_whole});
  if (found.chance == 0) return std::nullopt;
  if (found.chance == of_rows) return found;

  const bool is_whole = found.chance == of_whole;
  const bool scans = !is_index && reader.work(oid, &TableWork::seq_scans) > 0;
  found.pair.lock = is_whole ? "relation" : "page";
  found.pair.cause = is_whole && scans       ? "seq_scan"
                     : is_index && !is_whole ? "index_page"
                                             : "promotion";
  const double needed =
      std::max(reader.work(relation.table, &TableWork::read) / table.rows,
               reader.mean([&](const SoloStep& step) {
                 double kept = 0;
                 for (const QueryPlan::Filtered& scan : step.plan.seq_scans)
                   kept = std::max(kept, scan.table == table.bare_name ? scan.kept : 0);
                 return kept;
               }));
  const bool has_keys = !reader.steps.front().second->keys.empty();
  const double same_keys = has_keys || reader.script == writer.script ? reader.same_keys() : 0;
  found.real_chance =
      std::min(found.chance,
               std::max({of_rows, same_keys,
                         found.is_mutual && needed < 0.5 ? 0 : needed * (changed + inserted)}));
  return found;
}

/// The chance of at least one, if so many are expected.
double at_least_one(double expected) {
  return -std::expm1(-expected);
}

}  // namespace

ConflictModel::ConflictModel(PlayedMix mix) : mix_(std::move(mix)) {
  const std::vector<Uses> all = uses_in(mix_);
  for (const Uses& reader : all) {
    std::set<std::int64_t> locked;
    for (const auto& use : reader.steps) {
      for (const auto& entry : use.second->locks) locked.insert(entry.first);
    }
    for (const std::int64_t relation : locked) {
      if (mix_.relations.count(relation) == 0) continue;
      for (const Uses& writer : all) {
        if (const auto found = dependency_of(mix_, reader, relation, writer))
          dependencies_.push_back(*found);
      }
    }
  }
}

double ConflictModel::chance_without(const Dependency& dependency, const Strings& causes) const {
  if (contains(causes, "read_only") && mix_.scripts[dependency.reader].only_reads) return 0;
  return contains(causes, dependency.pair.cause) ? dependency.real_chance : dependency.chance;
}

double ConflictModel::overlaps(std::size_t script, std::size_t other) const {
  const PlayedScript& theirs = mix_.scripts[other];
  return theirs.rate * (mix_.scripts[script].length_ms + theirs.length_ms);
}

double ConflictModel::failures(const Strings& without) const {
  std::map<std::pair<std::size_t, std::size_t>, double> chances;
  std::vector<double> cycles(mix_.scripts.size());
  for (const Dependency& dependency : dependencies_) {
    const double chance = chance_without(dependency, without);
    double& sum = chances[{dependency.reader, dependency.writer}];
    sum += (1 - sum) * chance;
    if (dependency.is_mutual)
      cycles[dependency.reader] = std::max(cycles[dependency.reader], chance);
  }
  std::vector<double> in(mix_.scripts.size());
  std::vector<double> out(mix_.scripts.size());
  for (const auto& [scripts, chance] : chances) {
    out[scripts.first] += chance * overlaps(scripts.first, scripts.second);
    in[scripts.second] += chance * overlaps(scripts.second, scripts.first);
  }
  double total = 0;
  for (std::size_t i = 0; i < mix_.scripts.size(); ++i) {
    // One of the two in a cycle goes on.
    total += mix_.scripts[i].rate * std::max(at_least_one(in[i]) * at_least_one(out[i]),
                                             at_least_one(cycles[i] * overlaps(i, i) / 2));
  }
  return total;
}

Strings ConflictModel::needless_causes() const {
  // Where several would do, an index helps in other ways too, and a clause is the least trouble.
  const std::pair<std::string, double> causes[] = {
      {"seq_scan", 1}, {"read_only", 1.02}, {"promotion", 1.5}, {"index_page", 1.5}};
  const double now = failures();
  Strings best;
  double best_score = HUGE_VAL;
  for (unsigned set = 1; set < 1U << std::size(causes) && now > 0; ++set) {
    Strings chosen;
    double score = 0;
    for (std::size_t i = 0; i < std::size(causes); ++i) {
      if ((set >> i & 1U) == 0) continue;
      chosen.push_back(causes[i].first);
      score += causes[i].second;
    }
    const double left = failures(chosen) / now;
    if (left > 0.5 || score + left >= best_score) continue;
    best = chosen;
    best_score = score + left;
  }
  return best;
}

std::vector<Dependency> ConflictModel::blamed(const Strings& causes) const {
  const auto weight = [&](const Dependency& each) {
    return mix_.scripts[each.reader].rate * overlaps(each.reader, each.writer) *
           (causes.empty() ? each.real_chance : each.chance - chance_without(each, causes));
  };
  std::vector<Dependency> found = dependencies_;
  sort_by(found, [&](const Dependency& each) { return -weight(each); });
  const double least = found.empty() ? 0 : weight(found.front()) / 20;
  erase_if(found, [&](const Dependency& each) { return weight(each) <= least; });
  for (Dependency& each : found) {
    if (causes.empty()) each.pair.cause = "same_rows";
    if (contains(causes, "read_only") && mix_.scripts[each.reader].only_reads)
      each.pair.cause = "read_only";
  }
  return found;
}

bool ConflictModel::gains_by_deferring(const std::set<std::size_t>& readers) const {
  // A reader waits for the writers that are running, and again whenever one of them spoils its
  // snapshot. Measured waits were two to six times a writer's length.
  constexpr double turns = 5;
  double retrying = 0;
  double writing = 0;
  double lengths = 0;  // a running writer is more likely a long one
  double reads = 0;
  for (std::size_t i = 0; i < mix_.scripts.size(); ++i) {
    const PlayedScript& script = mix_.scripts[i];
    const double running = script.rate * script.length_ms;
    retrying += running * script.retry_share;
    writing += script.only_reads ? 0 : running;
    lengths += script.only_reads ? 0 : running * script.length_ms;
    reads += readers.count(i) > 0 ? script.rate : 0;
  }
  return reads * turns * lengths <= retrying * writing;
}

std::vector<results::ConflictPair> ConflictModel::shared_writes() const {
  const std::vector<Uses> all = uses_in(mix_);
  std::multimap<double, results::ConflictPair, std::greater<>> found;
  for (const auto& [oid, table] : mix_.relations) {
    std::vector<const Uses*> writers;
    for (const Uses& uses : all) {
      if (uses.work(oid, &TableWork::changed) > 0) writers.push_back(&uses);
    }
    for (const Uses* first : writers) {
      for (const Uses* second : writers) {
        if (second->statement < first->statement) continue;
        const double chance = std::max(std::min(first->same_keys(), second->same_keys()),
                                       first->work(oid, &TableWork::changed) *
                                           second->work(oid, &TableWork::changed) / table.rows);
        found.insert(
            {chance * mix_.scripts[first->script].rate * overlaps(first->script, second->script),
             {"same_rows", mix_.places[first->statement], mix_.places[second->statement],
              table.name, "", "row"}});
      }
    }
  }
  std::vector<results::ConflictPair> pairs;
  for (const auto& [weight, pair] : found) {
    if (weight > found.begin()->first / 5) pairs.push_back(pair);
  }
  return pairs;
}

}  // namespace pgconc::bench
