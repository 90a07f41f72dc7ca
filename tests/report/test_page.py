import html
import json
import os
import re
import shutil
import subprocess

from invented_results import AWKWARD_NAMES, invent, render

# The page allows no script of its own, so another page holds it in a frame and looks inside.
PROBE = """<!DOCTYPE html><iframe src="report.html" width="{width}" height="800"></iframe>
<pre></pre><script>
onload = () => {{
  const page = frames[0].document;
  const all = selector => [...page.querySelectorAll(selector)];
  const texts = selector => all(selector).map(node => node.textContent.trim());
  const sticksOut = node => {{
    const [inner, outer] = [node, node.ownerSVGElement].map(one => one.getBoundingClientRect());
    return inner.left < outer.left - 2 || inner.right > outer.right + 2;
  }};
  document.querySelector("pre").textContent = JSON.stringify({{
    sections: texts("h2"), charts: texts("figcaption"), legends: texts("li"), sql: texts("pre"),
    folded: texts("details:not([open]) > summary > h2"), conclusion: texts(".lead strong"),
    cards: texts(".cards p"), first_chart: all("figure")[0].getBoundingClientRect().top,
    rows: all(".charts").map(row => ({{
      legends: row.querySelectorAll("ul").length,
      lines: [...row.querySelectorAll("figure > svg")].map(
        one => one.querySelectorAll(".line").length),
      scales: [...row.querySelectorAll("figure > svg")].map(
        one => [...one.querySelectorAll("text[text-anchor=end]")].map(t => t.textContent).join()),
    }})),
    tooltips: texts("svg title"),
    outside: all("script, img, iframe, link[rel=stylesheet], #mine").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    clipped: all("figure > svg text").filter(sticksOut).map(node => node.textContent),
  }});
}};
</script>"""


def inspect(page, width=1280):
    """What headless Chromium makes of the page. Fails if it logs anything to the console."""
    probe = page.with_name("probe.html")
    probe.write_text(PROBE.format(width=width))
    command = [
        shutil.which("chromium") or "chromium-browser",
        *["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"],
        *["--disable-background-networking", "--disable-component-update"],
        *["--allow-file-access-from-files", "--enable-logging=stderr", "--dump-dom"],
        f"--user-data-dir={page.with_name('profile')}",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        probe.as_uri(),
    ]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert [line for line in done.stderr.splitlines() if ":CONSOLE" in line] == []
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", done.stdout, re.S)[1]))


def test_a_sweep_opens_with_its_conclusion_and_a_chart_and_folds_the_rest(pgconc):
    results = invent(tasks=12)
    results["cells"][0]["findings"] = [{"id": "noisy", "text": "At length.", "summary": "Short."}]
    page = inspect(render(pgconc, results, "html"))
    assert page["conclusion"][0].startswith("Serializable is slower than read committed in")
    assert page["cards"] == ["[1] task_0, read committed, 100 threads: Short."]
    assert page["first_chart"] < 300
    assert page["folded"] == ["All findings and notes", "All tables", "SQL", "Environment"]
    charts = ["Levels side by side", "Tasks", "Latency"]
    assert page["sections"] == ["Timings", *charts, *page["folded"]]
    assert [len(row["scales"]) for row in page["rows"]] == [1, 12, 3, 3, 3, 3]
    for row in page["rows"]:
        assert (row["legends"], len(set(row["scales"]))) == (1, 1) and max(row["lines"]) <= 6
    assert page["sql"][0] == "-- run.sql\nSELECT 1 < 2;"
    assert (page["outside"], page["overflow"], page["clipped"]) == (0, 0, [])
    time = results["cells"][4]["summary"]["elapsed_ms"]
    figures = f"{time['mean']:,.0f} ±{time['ci95'][1] / time['mean'] - 1:.0%}"
    assert f"task_0\nthreads 1,600\ntime ms: {figures}" in page["tooltips"]


def test_timed_runs_fit_a_phone_with_their_charts_over_time(pgconc):
    page = inspect(render(pgconc, invent(tasks=2, threads=[800], timed=True), "html"), width=360)
    assert {"task_1, serializable: tps", "task_1, serializable: p99 ms"} <= set(page["charts"])
    assert (page["overflow"], page["clipped"]) == (0, [])
    assert page["first_chart"] < 400


def test_names_stay_text_in_the_page(pgconc):
    page = inspect(render(pgconc, invent(AWKWARD_NAMES, threads=[1, 2]), "html"))
    assert page["legends"][6 : 6 + len(AWKWARD_NAMES)] == AWKWARD_NAMES
    assert page["outside"] == 0
