#pragma once

#include <fmt/core.h>

#include <deque>

#include "explore/play/participant.hpp"
#include "explore/play/player.hpp"

/// A database in memory, with row locks and snapshots, on which a search runs with no server.
namespace pgconc::explore {

/// One statement on a table of numbers, which all start at 0.
struct Access {
  enum Kind { read, overwrite, add };  ///< the second writes what was last read, plus `amount`

  Kind kind;
  int row;
  int amount = 1;
};
using Accesses = std::vector<Access>;

struct ModelMix : Mix {
  explicit ModelMix(std::vector<Accesses> all) : scripts(std::move(all)) {
    catalog.tables[0] = {"cell", "cell", "cell", {{"id"}, {"n"}}, "", "", "cell", "cell"};
    catalog.parents["cell"];
    constexpr const char* texts[] = {"SELECT n FROM cell", "UPDATE cell SET n = $1",
                                     "UPDATE cell SET n = n + $1", "COMMIT"};
    for (const char* text : texts)
      statements.emplace_back(
          engine::WorkloadStatement{text, {text}, text, true, sql::classify(text)}, catalog);
    for (const Accesses& accesses : scripts) {
      OperationFacts& own = facts.emplace_back();
      own.position = operations.size();
      operations.push_back(&own);
      for (const Access& access : accesses) own.add(statements[access.kind].parts[0], {}, catalog);
    }
  }

  std::vector<Accesses> scripts;
  std::deque<KnownStatement> statements;
  std::deque<OperationFacts> facts;
};

class ModelPlayer final : public Player {
 public:
  explicit ModelPlayer(const ModelMix& mix) : mix_(mix) {}

  Play play(const Trial& trial, const Schedule& schedule, Deadlocks /*deadlocks*/) override {
    World world{mix_, {{}, std::vector<Ending>(trial.size())}};
    std::vector<Participant*> participants;
    for (const Member& member : trial.members)
      participants.push_back(&world.transactions.emplace_back(world, member, participants.size()));
    follow(schedule, participants, world.play, [] { return false; });
    for (const auto& [id, row] : world.rows) {
      if (row.version == 0) continue;
      const auto version = [id = id](const Row& of) {
        return TableChanges::Version{place(id, of.version),
                                     fmt::format("({},{})", id, of.n),
                                     {std::to_string(id), std::to_string(of.n)}};
      };
      world.play.changes[0].removed.push_back(version({}));
      world.play.changes[0].added.push_back(version(row));
    }
    return std::move(world.play);
  }

 private:
  struct Row {
    int n = 0;
    int version = 0;
  };
  struct World;

  static std::string place(int id, int version) { return fmt::format("{},{}", id, version); }

  struct Transaction final : Participant {
    Transaction(World& in, const Member& member, std::size_t number)
        : world(in),
          accesses(in.mix.scripts[member.program]),
          level(member.level),
          connection(number) {}

    bool is_paused() const override {
      return ending().kind == Ending::Kind::absent && holder == nullptr;
    }
    void run_to_pause() override {
      if (next == 0) snapshot = world.rows;
      const int kind = next < accesses.size() ? accesses[next].kind : 3;
      ending().step = world.play.steps.size();
      world.play.steps.push_back({connection, &world.mix.statements[kind], next});
      next < accesses.size() ? access() : commit();
    }

    Ending& ending() const { return world.play.endings[connection]; }
    bool is_stale(int row) { return snapshot[row].version != world.rows[row].version; }

    void access() {
      const auto [kind, row, amount] = accesses[next];
      const int seen =
          written.count(row) > 0 ? written[row] : (level > 0 ? snapshot : world.rows)[row].n;
      if (kind == Access::read) {
        last_read = seen;
        world.play.steps[ending().step].rows = {{{"n"}}, {Values{std::to_string(seen)}}};
        read.insert(row);
      } else if (Transaction*& owner = world.locks[row]; owner != nullptr && owner != this) {
        return wait_for(owner);
      } else if (level > 0 && is_stale(row)) {
        return end(Ending::Kind::aborted);
      } else {
        owner = this;
        written[row] = (kind == Access::add ? seen : last_read) + amount;
      }
      ++next;
    }

    void wait_for(Transaction* owner) {
      std::vector<std::size_t> cycle = {ending().step};
      const Transaction* last = owner;
      for (; last != nullptr && last != this; last = last->holder)
        cycle.push_back(last->ending().step);
      if (last == nullptr) {
        holder = owner;
        return;
      }
      world.play.deadlock = cycle;
      end(Ending::Kind::aborted);
    }

    /// At serializable, a writer commits only if all that it read is still current.
    void commit() {
      const auto has_changed = [&](int row) { return is_stale(row); };
      if (level == 2 && !written.empty() && std::any_of(read.begin(), read.end(), has_changed))
        return end(Ending::Kind::aborted);
      for (const auto& [id, n] : written) {
        Row& row = world.rows[id];
        world.play.changes[0].writes.push_back(
            {0, place(id, row.version), place(id, row.version + 1), connection});
        row = {n, row.version + 1};
      }
      for (Step& each : world.play.steps) each.is_kept |= each.connection == connection;
      ending().wrote = !written.empty();
      ending().transactions = 1;
      end(Ending::Kind::committed);
    }

    void end(Ending::Kind kind) {
      ending().kind = kind;
      for (const auto& entry : written) world.locks.erase(entry.first);
      for (Transaction& other : world.transactions) {
        if (other.holder != this) continue;
        other.holder = nullptr;
        other.access();
      }
    }

    World& world;
    const Accesses& accesses;
    std::size_t level;
    std::size_t connection;
    std::size_t next = 0;
    int last_read = 0;
    Transaction* holder = nullptr;
    std::map<int, Row> snapshot;
    std::map<int, int> written;
    std::set<int> read;
  };

  struct World {
    const ModelMix& mix;
    Play play;
    std::map<int, Row> rows;
    std::map<int, Transaction*> locks;
    std::deque<Transaction> transactions;
  };

  const ModelMix& mix_;
};

}  // namespace pgconc::explore
