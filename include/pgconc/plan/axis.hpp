#pragma once

#include "pgconc/plan/conditions.hpp"

namespace pgconc::plan {

/// The headings of --help under which axes stand.
enum class HelpHeading { none, work, load, client, settings, simulation, events };

/// A condition that may differ between cells. Each is declared once, in `axes.cpp`. Options, config
/// keys, labels, columns, comparisons and suggested commands are all made from that.
struct Axis {
  enum Trait : unsigned {
    variable = 1U << 0U,         ///< of scripts; it means nothing to a task that does not read it
    in_milliseconds = 1U << 1U,  ///< its option takes a time
    on_or_off = 1U << 2U,        ///< its option alone means "on"
    level = 1U << 3U,            ///< its values are isolation levels
    zero_is_no_cap = 1U << 4U,
    needs_throwaway = 1U << 5U,  ///< for any value but its fallback
    names_work = 1U << 6U,       ///< it says what runs, not under which load, so it is never swept
    sets_pace = 1U << 7U,        ///< it fixes the throughput of a cell that keeps up
    sets_durability = 1U << 8U,
    in_header = 1U << 9U,       ///< a report's header has words of its own for it
    by_letter = 1U << 10U,      ///< suggested commands use its first alias
    has_no_option = 1U << 11U,  ///< of its own name
    sizes_load = 1U << 12U,     ///< --tune finds its highest value that meets the requirements
    is_method = 1U << 13U,   ///< the server does the same work, so cells of two files still match
    in_explore = 1U << 14U,  ///< pgconc explore takes its option too
  };

  struct Usage {
    HelpHeading group = HelpHeading::none;
    std::string_view help;
    std::string_view aliases;  ///< as "-j,--jobs"
  };

  struct Words {
    std::string_view phrase;  ///< as "{} threads"; empty for "name=value"
    std::string_view odd_value;
    std::string_view odd_phrase;  ///< for that one value
    std::string_view title;       ///< with its unit; empty for its name
  };

  std::string_view name;
  /// The values that one item of the option's list stands for. Throws `UsageError`.
  std::vector<AxisValue> (*parse)(std::string_view item) = nullptr;
  std::string_view fallback;  ///< parsed when the user gives nothing; empty for null
  Usage option;
  Words words;
  unsigned traits = 0;

  bool is(Trait trait) const { return (traits & trait) != 0; }
  bool is_default(const AxisValue& value) const {
    return is_null(value) || to_text(value) == fallback;
  }
  std::string option_name() const { return replace_all(name, "_", "-"); }
};

/// Those that an option of their own name sets.
const std::vector<Axis>& axes();
/// One of those, or null.
const Axis* find_axis(std::string_view name);
/// For any name. Settings share one, as do variables, and the axes of a newer release.
const Axis& axis_named(std::string_view name);

/// Whether an axis with this trait has another value than its default.
bool any_is_set(const Conditions& conditions, Axis::Trait trait);

/// The variant, the task, and then `axes()`: the order in which reports nest them.
Strings nesting_order();

}  // namespace pgconc::plan
