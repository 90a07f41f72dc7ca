"""The search for the highest load, with limits that do not depend on the machine's speed."""


def search(pgconc, once, script, *options, status=0):
    results = pgconc.json(*once, "-f", pgconc.write("s.sql", script), *options, status=status)
    (tuning,) = results["tunings"]
    return tuning, results["cells"]


def clients_up_to(pgconc, once, most, span, **status):
    """A client beyond the first `most` fails."""
    script = f"SELECT 1 / (:client_id < {most})::int"
    return search(pgconc, once, script, "--tune", f"clients={span}", "-t", 5, *NO_FAILURE, **status)


NO_FAILURE = ["--require", "failed=0"]


def test_the_limit_is_found_and_confirmed_on_a_fresh_run(pgconc, once):
    tuning, cells = clients_up_to(pgconc, once, 11, "1..40")
    assert (tuning["highest"], tuning["limit"]) == (11, "found")
    assert cells[tuning["winner"]]["conditions"]["phase"] == "fresh"
    assert cells[tuning["first_miss"]]["conditions"]["clients"] == 12
    assert "failed=0" in tuning["gave_way"]
    assert sum(len(cell["runs"]) for cell in cells) <= 12
    assert "read committed holds 11 clients" in pgconc("report").stdout


def test_a_limit_above_the_range_is_told(pgconc, once):
    tuning, _ = clients_up_to(pgconc, once, 11, "1..8")
    assert (tuning["highest"], tuning["limit"]) == (8, "above_range")
    assert "at least 8 clients" in pgconc("report").stdout


def test_a_limit_below_the_range_misses_the_requirement(pgconc, once):
    tuning, _ = clients_up_to(pgconc, once, 3, "5..8", status=3)
    assert (tuning["winner"], tuning["limit"]) == (None, "below_range")


def test_a_rate_with_a_growing_backlog_is_not_held(pgconc, once):
    # One connection cannot do more than 100 of these a second, whatever the latency may be.
    # Near that limit a run goes either way by chance, so both ranges stay far from it.
    def within(span, **status):
        options = ["--tune", f"rate={span}", "--require", "p99<1000s", "-c", 1, "-T", "500ms"]
        return search(pgconc, once, "SELECT pg_sleep(0.01)", *options, "--seed", 1, **status)[0]

    overloaded = within("200..2000", status=3)
    assert (overloaded["highest"], overloaded["limit"]) == (None, "below_range")
    assert overloaded["gave_way"] == "the backlog grew"
    assert 20 <= within("20..30")["highest"] <= 30


def test_paced_runs_that_are_too_short_to_judge_are_refused(pgconc):
    options = ["--task", "tpcc", "--pacing", "--tune", "scale=1..9", "--dry-run"]
    assert "at least 10m" in pgconc(*options, status=2).stderr
    pgconc(*options, "-T", "10m")
