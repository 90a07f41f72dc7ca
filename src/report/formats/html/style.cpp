#include <fmt/core.h>

#include "../palette.hpp"
#include "markup.hpp"

namespace pgconc::report {
namespace {

constexpr std::string_view common_rules = R"(
:root { --page: #fff; --ink: #1b1f24; --muted: #59636e; --rule: #d8dee4; --panel: #f5f7f9;
  --good: #00704f; --bad: #b42318; --link: #0a5fa8; }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 1rem; max-width: 84rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; -webkit-text-size-adjust: 100%; }
h1 { font-size: .95rem; margin: 0; color: var(--muted); font-weight: 600; }
h2 { font-size: 1.25rem; margin: 2rem 0 .5rem; border-bottom: 1px solid var(--rule); }
h3 { font-size: 1rem; margin: 1.5rem 0 .25rem; }
h3, p, dd, summary, figcaption, li, .long { overflow-wrap: anywhere; }
p { margin: .5rem 0; max-width: 62rem; }
dl { display: grid; grid-template-columns: auto 1fr; gap: .1rem 1rem; }
dt, th, .muted { color: var(--muted); }
dd { margin: 0; }
nav { display: flex; flex-wrap: wrap; gap: .25rem 1.25rem; }
a { color: var(--link); }
.good { color: var(--good); }
.bad { color: var(--bad); font-weight: 600; }
p.bad { border-left: 4px solid; padding-left: .6rem; }
code, pre { font: 13px/1.45 ui-monospace, monospace; background: var(--panel); }
code { padding: .1rem .3rem; user-select: all; }
code span { display: inline-block; }
pre { margin: .25rem 0 1rem; padding: .75rem; overflow-x: auto; }
summary { font-weight: 600; cursor: pointer; }
section > details { border-top: 1px solid var(--rule); padding: .6rem 0; }
summary h2 { display: inline; font-size: 1.05rem; border: 0; }
small { font-size: inherit; }
.lead { display: grid; column-gap: 2.5rem; grid-template-columns: minmax(0, 32rem) minmax(0, 1fr);
  align-items: start; }
.lead > p { grid-column: 1 / -1; margin: .25rem 0; }
.lead strong { font-size: 1.3rem; line-height: 1.35; font-weight: 600; }
.lead > p + p strong { font-size: 1rem; font-weight: inherit; }
.lead .charts { display: block; }
.lead figure { max-width: none; }
.cards { margin: 1rem 0; max-width: 44rem; }
.cards p { margin: 0 0 .75rem; padding: .7rem .9rem; border: 1px solid var(--rule);
  border-radius: .5rem; break-inside: avoid; }
.cards p.bad { border-color: currentColor; }
.cards small { display: block; margin-top: .4rem; color: var(--muted); }
.table { overflow-x: auto; margin-bottom: 1rem; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .6rem; text-align: left; white-space: nowrap; vertical-align: top;
  border-bottom: 1px solid var(--rule); }
tbody tr:hover { background: var(--panel); }
.number { text-align: right; }
.long { white-space: normal; min-width: 14rem; max-width: 52rem; }
.charts { display: grid; gap: .75rem 2rem; margin: 1rem 0;
  grid-template-columns: repeat(auto-fill, minmax(min(100%, 24rem), 1fr)); }
figure { margin: 0; max-width: 31rem; break-inside: avoid; }
figcaption { font-weight: 600; font-size: 14px; }
figure > svg { display: block; width: 100%; }
.charts ul { grid-column: 1 / -1; display: flex; flex-wrap: wrap; gap: 0 .9rem; margin: 0;
  padding: 0; list-style: none; font-size: 13px; }
li svg { margin-right: .3rem; vertical-align: middle; }
svg text { font-size: 12px; fill: var(--muted); }
svg .strong { fill: var(--ink); }
svg .remark { fill: var(--ink); font-weight: 700; }
svg .halo { stroke: var(--page); stroke-width: 3; paint-order: stroke; }
.grid { stroke: var(--rule); }
.axis { stroke: var(--muted); }
.mark { stroke: var(--ink); stroke-dasharray: 3 3; }
.line { fill: none; stroke: currentColor; stroke-width: 1.7; stroke-linejoin: round; }
.dashed .line { stroke-dasharray: 6 3; }
.marker { fill: currentColor; stroke: currentColor; stroke-width: 1.5; }
.dashed .marker { fill: var(--page); }
.whisker { fill: none; stroke: currentColor; stroke-width: .8; opacity: .55; }
.bar, .area { fill: currentColor; }
.area { stroke: var(--page); stroke-width: .5; }
.bar + .whisker { stroke: var(--ink); opacity: .9; }
.charts:has(li:hover) figure > svg g { opacity: .12; }
@media screen and (max-width: 56rem) { .lead { grid-template-columns: minmax(0, 32rem); } }
@media screen and (max-width: 40rem) {
  .lead strong { font-size: 1.1rem; }
  table { font-size: 13px; }
  tr > :first-child { position: sticky; left: 0; min-width: 9.5rem; padding-left: 0;
    background: var(--page); white-space: normal; overflow-wrap: anywhere; }
  tr > :first-child .long { min-width: 0; }
}
@media print {
  body { max-width: none; padding: 0; font-size: 11px; }
  nav { display: none; }
  .lead { grid-template-columns: 1fr 1fr; }
  h2, h3, summary, h2 + p { break-after: avoid; }
  tr { break-inside: avoid; }
  table, pre, code, .charts ul { font-size: 9px; }
  figcaption { font-size: 11px; }
  th, td { padding: .1rem .3rem; white-space: normal; }
  td.number { white-space: nowrap; }
  pre { white-space: pre-wrap; }
  .table, pre { overflow: visible; }
  .charts { grid-template-columns: 1fr 1fr; }
}
)";

/// For screens only, since paper is white.
constexpr std::string_view dark_rules = R"(@media screen and (prefers-color-scheme: dark) {
:root { color-scheme: dark; --page: #14171b; --ink: #e6e9ed; --muted: #a0a9b4; --rule: #333a42;
  --panel: #1e2329; --good: #4cd1a4; --bad: #ff8a7a; --link: #79b8ff; }
)";

}  // namespace

std::string style_sheet() {
  std::string light(common_rules);
  std::string dark(dark_rules);
  for (std::size_t i = 0; i < most_series; ++i) {
    const SeriesStyle style = series_style(i);
    light += fmt::format(".series-{} {{ color: #{:06x}; }}\n", i, style.color);
    // Pointing at an entry of the legend picks its series out.
    light += fmt::format(
        ".charts:has(li:nth-child({}):hover) figure > svg g.series-{} {{ opacity: 1; }}\n", i + 1,
        i);
    dark += fmt::format(".series-{} {{ color: #{:06x}; }}\n", i, style.color_on_dark);
  }
  return light + dark + "}\n";
}

}  // namespace pgconc::report
