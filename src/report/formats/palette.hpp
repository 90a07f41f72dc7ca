#pragma once

#include <array>
#include <cstdint>

/// How series differ, alike in every format. No two of twelve share a colour, and none share both
/// marker and dash, so they stay apart in grey print and for the colour-blind.
namespace pgconc::report {

inline constexpr std::size_t most_series = 12;

/// Lines with more points than this go without markers, which would hide them.
inline constexpr std::size_t most_markers = 30;

enum class Marker { circle, square, triangle, diamond, cross, plus };

struct SeriesStyle {
  std::uint32_t color;
  std::uint32_t color_on_dark;
  Marker marker;
  bool dashed;
};

/// The first six colours are Okabe and Ito's.
inline SeriesStyle series_style(std::size_t index) {
  constexpr std::array<std::uint32_t, most_series> on_light = {
      0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7, 0xE69F00, 0x56B4E9,
      0x882255, 0x332288, 0x999933, 0x222222, 0x8C510A, 0x888888};
  constexpr std::array<std::uint32_t, most_series> on_dark = {
      0x3D9BE0, 0xF07830, 0x1FBF92, 0xE095BF, 0xF0B429, 0x9AD6F7,
      0xE0557F, 0x9C8CFF, 0xC4C44D, 0xF0F0F0, 0xC08A4A, 0x999999};
  index %= most_series;
  return {on_light[index], on_dark[index], static_cast<Marker>(index % 6), index >= 6};
}

}  // namespace pgconc::report
