#include "sampled_rows.hpp"

namespace pgconc::explore {
namespace {

/// Of a large file, so many rows are looked at.
constexpr std::size_t most_candidates = 2000;
constexpr int attempts = 4;
constexpr std::size_t most_ways_to_collide = 6;
constexpr std::size_t most_rows_with_a_value = 12;
constexpr std::size_t most_comparisons = 20'000;  // of keys

struct SampleFile {
  const script::Samples* samples;
  std::vector<std::size_t> keys;  ///< the columns by which rows are found
};

/// A key's column and value.
using Key = std::pair<std::string_view, std::string_view>;
using Keys = std::vector<Key>;

std::vector<SampleFile> files_of(const std::vector<const OperationFacts*>& programs) {
  std::vector<SampleFile> files;
  std::set<std::string> names;
  for (const OperationFacts* program : programs) {
    for (const script::Samples* samples : program->samples) {
      if (!names.insert(samples->name()).second) continue;
      SampleFile& file = files.emplace_back(SampleFile{samples});
      const Strings& columns = samples->columns();
      const bool has_keys =
          any_of(columns, [&](const auto& name) { return program->keys.count(name) > 0; });
      for (std::size_t i = 0; i < columns.size(); ++i) {
        if (!has_keys || program->keys.count(columns[i]) > 0 || ends_with(columns[i], "_id"))
          file.keys.push_back(i);
      }
    }
  }
  return files;
}

Keys keys_of(const SampleFile& file, std::size_t row) {
  Keys keys;
  for (const std::size_t column : file.keys) {
    if (const char* const value = file.samples->cell(row, column))
      keys.emplace_back(file.samples->columns()[column], value);
  }
  return keys;
}

/// The same value in a column of another name may be the same key, or a coincidence, so it counts
/// for little. Where it is `crossing`, two such are what makes transactions take the same rows in
/// opposite orders.
int likeness(const Keys& some, const Keys& others, bool crossing) {
  int same = 0;
  int crossed = 0;
  for (const Key& key : some) {
    const auto has_value = [&](const Key& other) { return other.second == key.second; };
    if (contains(others, key)) {
      ++same;
    } else if (any_of(others, has_value)) {
      ++crossed;
    }
  }
  return 3 * same + (crossing && crossed > 1 ? 4 : 1) * crossed;
}

/// The row with the best score, and that score.
template <typename Score>
std::pair<std::size_t, int> best_row(const SampleFile& file, Random& random, const Score& score) {
  const std::size_t rows = file.samples->rows();
  const std::size_t start = random.up_to(rows - 1);
  std::pair<std::size_t, int> best{start, -1};
  for (std::size_t i = 0; i < std::min(rows, most_candidates); ++i) {
    const std::size_t row = (start + i) % rows;
    if (const int own = score(keys_of(file, row)); own > best.second) best = {row, own};
  }
  return best;
}

/// Whether two columns of the one hold what the other has in them the other way round.
bool crosses(const Keys& some, const Keys& others) {
  const auto stem = [](std::string_view name) {
    return name.substr(0, name.find_last_not_of("_0123456789") + 1);
  };
  for (const Key& a : some) {
    for (const Key& b : others) {
      // Among many keys, small numbers cross by chance.
      if (a.second != b.second || a.first == b.first ||
          (some.size() > 4 && stem(a.first) != stem(b.first)))
        continue;
      for (const Key& c : some) {
        if (c.first == b.first && c.second != a.second && contains(others, Key(a.first, c.second)))
          return true;
      }
    }
  }
  return false;
}

}  // namespace

RowPairs rows_that_collide(const OperationFacts& one, const OperationFacts& other) {
  if (one.samples.empty() || other.samples.empty()) return {};
  const SampleFile first = files_of({&one}).front();
  const SampleFile second = files_of({&other}).front();
  std::map<std::string_view, Order> by_value;
  std::vector<Keys> keys;
  for (std::size_t row = 0; row < std::min(second.samples->rows(), most_candidates); ++row) {
    for (const Key& key : keys.emplace_back(keys_of(second, row))) {
      Order& rows = by_value[key.second];
      if (rows.size() < most_rows_with_a_value) add_once(rows, row);
    }
  }
  // By whether they cross, how many columns agree, and which.
  using Way = std::tuple<bool, std::size_t, std::vector<std::string_view>>;
  std::map<Way, std::array<std::size_t, 2>, std::greater<>> ways;
  std::size_t comparisons = 0;
  for (std::size_t row = 0; row < std::min(first.samples->rows(), most_candidates); ++row) {
    const Keys own = keys_of(first, row);
    std::set<std::size_t> partners;
    for (const Key& key : own)
      partners.insert(by_value[key.second].begin(), by_value[key.second].end());
    for (const std::size_t partner : partners) {
      std::vector<std::string_view> shared;
      for (const Key& key : own) {
        if (contains(keys[partner], key)) shared.push_back(key.first);
      }
      const bool is_crossing = crosses(own, keys[partner]);
      if ((is_crossing || !shared.empty()) &&
          (first.samples->name() != second.samples->name() || row != partner))
        ways.emplace(Way{is_crossing, shared.size(), shared}, std::array{row, partner});
    }
    if ((comparisons += partners.size() * own.size()) > most_comparisons) break;
  }
  RowPairs pairs;
  for (const auto& [way, rows] : ways) {
    if (pairs.size() < (std::get<0>(way) ? 2 : most_ways_to_collide)) pairs.push_back(rows);
  }
  return pairs;
}

decltype(Focus::rows) rows_that_share_values(const std::vector<const OperationFacts*>& programs,
                                             std::uint64_t seed) {
  const std::vector<SampleFile> files = files_of(programs);
  // The first file's row decides the others', so it must have a key that they have too.
  std::set<std::string_view> elsewhere;
  for (std::size_t i = 1; i < files.size(); ++i) {
    for (std::size_t row = 0; row < std::min(files[i].samples->rows(), most_candidates); ++row) {
      for (const Key& key : keys_of(files[i], row)) elsewhere.insert(key.second);
    }
  }
  Random random(seed);
  const bool crossing = random.up_to(1) == 1;
  decltype(Focus::rows) best;
  for (int attempt = 0, best_total = -1; attempt < attempts && !files.empty(); ++attempt) {
    decltype(Focus::rows) chosen;
    int total = 0;
    Keys shared;
    for (const SampleFile& file : files) {
      const auto first = best_row(file, random, [&](const Keys& keys) {
        if (!shared.empty()) return likeness(keys, shared, false);
        return any_of(keys, [&](const Key& key) { return elsewhere.count(key.second) > 0; }) ? 1
                                                                                             : 0;
      });
      const Keys own = keys_of(file, first.first);
      const auto second = best_row(file, random, [&](const Keys& keys) {
        return keys == own ? -1 : likeness(keys, own, crossing);
      });
      chosen[file.samples->name()] = {first.first, second.first};
      total += 2 * first.second + std::max(second.second, 0);
      shared.insert(shared.end(), own.begin(), own.end());
    }
    if (total <= best_total) continue;
    best_total = total;
    best = std::move(chosen);
  }
  return best;
}

}  // namespace pgconc::explore
