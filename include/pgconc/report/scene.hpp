#pragma once

#include "pgconc/report/report.hpp"
#include "pgconc/results/scene.hpp"

/// The live view of `pgconc watch`.
namespace pgconc::report {

/// At most `height` lines, none wider than the terminal. Queries have their values.
Strings draw_scene(const results::Scene& scene, const std::string& title, const Terminal& terminal,
                   std::size_t height);

/// For a pipe, which may lead to a file: queries have no values.
Strings scene_lines(const results::Scene& scene);

}  // namespace pgconc::report
