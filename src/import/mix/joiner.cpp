#include "joiner.hpp"

#include <utility>

#include "pgconc/base/random.hpp"
#include "pgconc/base/scan.hpp"
#include "pgconc/sql/form_reader.hpp"
#include "pgconc/sql/tags.hpp"

namespace pgconc::import {
namespace {

using history::SentTransaction;

constexpr std::size_t most_held_bytes = std::size_t{4} << 20U;
constexpr std::size_t most_tallies = 100'000;
constexpr std::size_t most_joined_steps = 1000;
/// How far back to look, in the same session and in all.
constexpr std::size_t own_reach = 8;
constexpr std::size_t general_reach = 32;
/// In milliseconds. An application may hash a password between its check and its insert.
constexpr history::LogTime short_gap = 50;
constexpr history::LogTime long_gap = 1000;

/// What speaks for a write having followed from an earlier statement.
enum class Likeness { against, same_table, same_value, same_long_value };

Likeness likeness_of(const Touches& earlier, const Touches& later) {
  Likeness likeness = Likeness::same_table;
  for (const Touches::ColumnValue& seen : earlier.keys) {
    for (const Touches::ColumnValue& key : later.keys) {
      if (seen.is_assigned || key.is_assigned || key.table != seen.table) continue;
      const bool is_same_column = key.column == seen.column && key.is_equality && seen.is_equality;
      // It looks the row up again.
      if (!key.is_write && is_same_column) return Likeness::against;
      if (!key.is_write) continue;
      if (key.value == seen.value && (is_same_column || key.column == 0 || !seen.is_equality)) {
        likeness =
            std::max(likeness, key.is_long ? Likeness::same_long_value : Likeness::same_value);
      } else if (is_same_column && likeness == Likeness::same_table) {
        return Likeness::against;
      }
    }
  }
  if (likeness != Likeness::same_table) return likeness;
  // With no value in common, the write must be able to use a row's key, or a highest number.
  const std::uint64_t used = (earlier.picked & later.written & ~later.inserted) |
                             ((earlier.aggregated | earlier.picked) & later.inserted);
  return (used & ~later.read) != 0 ? likeness : Likeness::against;
}

/// Whether the later one uses a value by which the earlier one found its row.
bool uses_key_of(const Touches& earlier, const Touches& later) {
  return any_of(earlier.keys, [&](const Touches::ColumnValue& seen) {
    return !seen.is_assigned && any_of(later.keys, [&](const Touches::ColumnValue& key) {
      return key.value == seen.value;
    });
  });
}

std::uint64_t hash_or_zero(const std::string& tag) {
  return tag.empty() ? 0 : hash_of(tag);
}

void append(SentTransaction& operation, const SentTransaction& part) {
  const std::size_t first = operation.shape.steps.size() + (part.shape.is_block ? 1 : 0);
  append_transaction(operation.shape, part.shape);
  const auto extend = [&](auto& all, const auto& own, auto opening, auto closing) {
    if (own.empty() && all.empty()) return;
    all.resize(first, opening);
    all.insert(all.end(), own.begin(), own.end());
    all.resize(operation.shape.steps.size(), closing);
  };
  extend(operation.times, part.times, part.began.value_or(0), part.ended.value_or(0));
  extend(operation.took, part.took, 0, 0);
  extend(operation.comments, part.comments, "", "");
  operation.values += part.values;
  history::Doubts& doubts = operation.doubts;
  doubts.longest_line = std::max(doubts.longest_line, part.doubts.longest_line);
  doubts.may_lack_lines = doubts.may_lack_lines || part.doubts.may_lack_lines;
  doubts.was_timed = doubts.was_timed || part.doubts.was_timed;
}

}  // namespace

void Joiner::add(const SentTransaction& sent) {
  if (spare_.empty()) spare_.push_back(std::make_unique<Held>());
  Held& held = *held_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();
  held.sent = sent;
  held.follower = nullptr;
  held.is_linked = held.is_led_to = false;
  held.request = held.route = 0;
  touch_reader_.read(sent, held.touches);
  if (held.touches.takes_ids && held.touches.inserted != 0) drop_id_blocks(held);
  held.shape = held.sent.shape.hash();
  for (const std::string& comments : sent.comments) {
    bytes_ += comments.size();
    if (comments.empty() || held.request != 0 || held.route != 0) continue;
    const sql::Tags tags(comments);
    held.request = hash_or_zero(tags.request);
    held.route = hash_or_zero(tags.route);
  }
  bytes_ +=
      sizeof(Held) + sent.values.size() + held.touches.keys.size() * sizeof(Touches::ColumnValue);
  // A form that only this transaction has takes far more, so a share of each is counted.
  for (const history::ShapeStep& step : sent.shape.steps) bytes_ += 32 + step.form->bytes / 16;
  if (bytes_ > most_held_bytes) release(held_.size() * 9 / 10, held_.size() * 8 / 10);
}

/// A pooled generator calls nextval in one transaction of many. The script makes its own keys.
void Joiner::drop_id_blocks(Held& held) {
  SentTransaction& sent = held.sent;
  std::vector<history::ShapeStep>& steps = sent.shape.steps;
  if (any_of(steps, [](const history::ShapeStep& step) { return step.form->reads_last_id; })) {
    return;
  }
  const std::string packed = std::exchange(sent.values, {});
  const std::vector<sql::InputValue> values = sql::unpack(packed);
  const auto erase = [](auto& list, std::size_t index) {
    if (index < list.size()) list.erase(list.begin() + static_cast<std::ptrdiff_t>(index));
  };
  for (std::size_t step = 0, value = 0; step < steps.size();) {
    const std::size_t end = value + touch_reader_.values_of(steps[step]);
    if (touch_reader_.takes_ids(steps[step])) {
      erase(steps, step);
      erase(sent.times, step);
      erase(sent.took, step);
      erase(sent.comments, step);
      value = end;
      continue;
    }
    for (++step; value < end; ++value) sql::pack(sent.values, values[value]);
  }
}

void Joiner::note_link(Held& earlier, Held& later, bool is_weak, bool needs_both) {
  earlier.follower = &later;
  later.is_led_to = true;
  Links& tally = tallies_[Random::derive(earlier.shape, later.shape)];
  ++tally.links;
  tally.weak += is_weak ? 1 : 0;
  tally.needs_both = needs_both;
}

void Joiner::link(std::size_t position) {
  Held& later = *held_[position];
  const Touches& write = later.touches;
  if (write.written == 0 || later.request != 0) return;
  const auto gap = [&](const Held& before, const Held& after) {
    return before.sent.ended && after.sent.began ? *after.sent.began - *before.sent.ended : 0;
  };
  const auto may_lead = [&](const Held& earlier) {
    return earlier.follower == nullptr && earlier.request == 0 && earlier.route == later.route;
  };
  std::uint64_t tables = write.written;  // that still lack a read
  std::vector<std::uint64_t> shapes;
  std::vector<Held*> writes_between;
  Held* earlier = later.previous;
  for (std::size_t back = 0; earlier != nullptr && back < own_reach && may_lead(*earlier) &&
                             gap(*earlier, later) <= long_gap && !contains(shapes, earlier->shape);
       ++back, earlier = earlier->previous) {
    const Touches& seen = earlier->touches;
    const bool is_near = back == 0 && gap(*earlier, later) <= short_gap;
    if (!seen.only_reads()) {
      // After a read and its write, a further write may depend on the same check.
      const bool goes_on = earlier->is_led_to && earlier->sent.is_lone && later.sent.is_lone;
      const bool inserts_instead =
          (seen.written & write.inserted) != 0 && likeness_of(seen, write) >= Likeness::same_value;
      if (is_near && seen.inserted == 0 && earlier->shape != later.shape &&
          (inserts_instead ||
           (goes_on && seen.written != write.written && uses_key_of(seen, write)))) {
        note_link(*earlier, later, !inserts_instead, !inserts_instead);
      }
      if ((seen.written & write.written) != 0) break;
      writes_between.push_back(earlier);
      continue;
    }
    const Likeness likeness =
        (seen.read & write.written) == 0 ? Likeness::against : likeness_of(seen, write);
    const bool has_same_route = later.route != 0 && writes_between.empty();
    const bool is_first_of_table = (seen.read & tables) != 0;
    if (has_same_route || likeness >= Likeness::same_value ||
        (likeness == Likeness::same_table && is_first_of_table &&
         gap(*earlier, later) <= short_gap)) {
      note_link(*earlier, later, !has_same_route && likeness == Likeness::same_table);
      shapes.push_back(earlier->shape);
      tables &= ~seen.read;
      // What the session did in between with the row's key depends on the same read.
      for (Held* const between : writes_between) {
        if (between->follower == nullptr && uses_key_of(seen, between->touches))
          note_link(*between, later, true, true);
      }
    }
  }
  // Some pools give each statement another session.
  for (std::size_t back = 1; back <= std::min(position, general_reach) && tables != 0; ++back) {
    Held& other = *held_[position - back];
    if ((other.touches.read & tables) == 0 || !other.touches.only_reads() || !other.sent.is_lone ||
        other.sent.session == later.sent.session || !may_lead(other)) {
      continue;
    }
    const Likeness likeness = likeness_of(other.touches, write);
    const bool is_sure = likeness == Likeness::same_long_value;
    if (likeness < Likeness::same_value || gap(other, later) > (is_sure ? long_gap : short_gap))
      continue;
    note_link(other, later, !is_sure);
    tables &= ~other.touches.read;
  }
}

bool Joiner::belongs_to_follower(const Held& held) {
  if (held.follower == nullptr) return false;
  std::size_t steps = 0;
  for (const Held* each : {&held, static_cast<const Held*>(held.follower)}) {
    steps += each->sent.shape.steps.size();
    for (const auto& part : each->earlier) steps += part->sent.shape.steps.size();
  }
  if (steps > most_joined_steps) return false;
  if (held.request != 0) return true;
  const Links& tally = tallies_[Random::derive(held.shape, held.follower->shape)];
  const auto is_share = [&](std::uint64_t shape, std::int64_t percent) {
    return 100 * tally.links >= percent * counts_[shape];
  };
  if (!is_share(held.follower->shape, 80)) return false;
  return 2 * tally.weak <= tally.links ||
         (tally.links >= 3 && is_share(held.shape, tally.needs_both ? 80 : 50));
}

void Joiner::release(std::size_t linked, std::size_t passed) {
  sort_by(held_, [](const auto& held) { return held->sent.order; });
  if (counts_.size() + tallies_.size() > most_tallies) {
    counts_.clear();
    tallies_.clear();
  }
  std::unordered_map<std::uint64_t, Held*> sessions;
  std::unordered_map<std::uint64_t, Held*> requests;
  for (std::size_t i = 0; i < held_.size(); ++i) {
    Held& held = *held_[i];
    held.previous = std::exchange(sessions[held.sent.session], &held);
    if (held.request != 0) {
      if (Held* const before = std::exchange(requests[held.request], &held))
        before->follower = &held;
    }
    if (i >= linked || std::exchange(held.is_linked, true)) continue;
    ++counts_[held.shape];
    link(i);
  }
  for (std::size_t i = 0; i < passed; ++i) {
    std::unique_ptr<Held>& held = held_[i];
    if (belongs_to_follower(*held)) {
      std::vector<std::unique_ptr<Held>>& parts = held->follower->earlier;
      std::move(held->earlier.begin(), held->earlier.end(), std::back_inserter(parts));
      held->earlier.clear();
      parts.push_back(std::move(held));
      continue;
    }
    pass_on(*held);
    held->earlier.clear();
    // Its buffers serve again, unless they are large.
    if (held->sent.values.capacity() < 1024 && held->sent.shape.steps.capacity() <= 16)
      spare_.push_back(std::move(held));
  }
  held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(passed));
  bytes_ = 0;
}

void Joiner::pass_on(Held& last) {
  if (last.earlier.empty()) return sink_(last.sent, !last.touches.only_reads());
  std::vector<const Held*> parts = {&last};
  for (const auto& part : last.earlier) parts.push_back(part.get());
  sort_by(parts, [](const Held* part) { return part->sent.order; });
  // Joining a request that only reads would multiply the shapes, and could show no damage.
  if (all_of(parts, [](const Held* part) { return part->touches.only_reads(); })) {
    for (const Held* part : parts) sink_(part->sent, false);
    return;
  }
  SentTransaction operation;
  operation.session = last.sent.session;
  operation.order = last.sent.order;
  operation.began = parts.front()->sent.began;
  operation.ended = last.sent.ended;
  for (const Held* part : parts) append(operation, part->sent);
  sink_(operation, true);
}

void append_transaction(history::Shape& operation, const history::Shape& transaction) {
  const auto delimit = [&](const std::string& text) {
    if (!transaction.is_block) return;
    thread_local sql::FormReader forms;
    const sql::Parameters none;
    forms.open(text, none);
    operation.steps.push_back({forms.read(0).form});
  };
  delimit("BEGIN" + transaction.modes.sql());
  operation.steps.insert(operation.steps.end(), transaction.steps.begin(), transaction.steps.end());
  delimit(transaction.rolls_back ? "ROLLBACK" : "COMMIT");
}

}  // namespace pgconc::import
