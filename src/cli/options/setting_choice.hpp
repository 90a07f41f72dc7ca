#pragma once

#include "pgconc/bench/bench.hpp"
#include "settings.hpp"

/// The options whose axes users name. All of these throw `UsageError`.
namespace pgconc::cli {

using Axes = std::map<std::string, std::vector<plan::AxisValue>>;

/// Adds the axes of `--define` and `--set`. The last list for each name counts.
void read_named_axes(const Settings& settings, Axes& axes);

/// `--tune`, within `--require`.
std::optional<bench::Tune> read_tune(const Settings& settings);

/// A variable's value. Text stays as typed, so "007" is not 7; only a plain integer becomes a
/// number.
plan::AxisValue defined_value(const std::string& text);

}  // namespace pgconc::cli
