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


def test_a_sweep_loads_with_the_findings_first_and_every_chart(pgconc):
    results = invent(tasks=12)
    page = inspect(render(pgconc, results, "html"))
    charts = ["Tasks", "Levels side by side", "Latency"]
    assert page["sections"] == ["Findings", *charts, "Tables", "SQL", "Environment"]
    assert len(page["charts"]) == 3 + 12 + 3
    assert page["sql"][0] == "-- run.sql\nSELECT 1 < 2;"
    assert (page["outside"], page["overflow"], page["clipped"]) == (0, 0, [])
    time = results["cells"][4]["summary"]["elapsed_ms"]
    figures = f"{time['mean']:,.0f} ± {time['ci95'][1] - time['mean']:,.0f}"
    assert f"task_0\nthreads 1,600\ntime ms: {figures}" in page["tooltips"]


def test_timed_runs_fit_a_phone_with_their_charts_over_time(pgconc):
    page = inspect(render(pgconc, invent(tasks=2, threads=[800], timed=True), "html"), width=360)
    assert {"task_1, serializable: tps", "task_1, serializable: p99 ms"} <= set(page["charts"])
    assert (page["overflow"], page["clipped"]) == (0, [])


def test_names_stay_text_in_the_page(pgconc):
    page = inspect(render(pgconc, invent(AWKWARD_NAMES, threads=[1, 2]), "html"))
    assert page["legends"][: len(AWKWARD_NAMES)] == AWKWARD_NAMES
    assert page["outside"] == 0
