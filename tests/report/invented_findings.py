"""Results files of pgconc explore, made without a search."""

import json

from invented_results import LEVELS

DIFF = "--- sell.sql\n+++ sell.sql\n@@ -2 +2 @@\n-SELECT units\n+SELECT units FOR UPDATE\n"
LIST_OF_HARM = {"deadlock": "deadlocks", "error": "errors"}


def step(connection, sql, returned=None, **more):
    place = {"file": "sell.sql", "line": 1}
    return {"connection": connection, "sql": sql, "shown": sql, "returned": returned} | place | more


def lost_update(scripts, filler):
    idle = [step("A", f"SELECT 'filler {n}'", matters=False) for n in range(filler)]
    steps = [
        step("A", "SELECT units FROM stock", "units = 50"),
        *idle,
        step("B", "UPDATE stock SET units = 49", "UPDATE 1"),
        step("A", "UPDATE stock SET units = 49", "UPDATE 1"),
    ]
    departure = {"order": ["B", "A"], "step": 1, "found": "units = 50", "expected": "units = 49"}
    pair = [scripts[0], scripts[-1]]
    return {"name": "lost update", "scripts": pair, "steps": steps, "departures": [departure]}


def finding(name, harm="wrong_data", scripts=("sell",), levels=LEVELS[:1], **more):
    fix = {"script": "sell", "file": "sell.sql", "diff": DIFF}
    remedies = [
        {"kind": "for_update", "summary": "Lock the row.", "fixes": [fix], "schedules": 12},
        {"kind": "unique_index", "summary": "Add an index.", "schedules": 7},
    ]
    return {
        "id": name,
        "harm": harm,
        "summary": f"The sentence of {name}.",
        "scripts": list(scripts),
        "levels": levels,
        "gone_at": next(iter(LEVELS[LEVELS.index(levels[-1]) + 1 :]), None),
        "source": "app/shop.rb:14",
        "remedies": remedies,
    } | more


def exploration(findings=(), untested=(), scripts=("sell", "browse"), filler=0, **more):
    levels = [{"isolation": level, "schedules": 9, "transactions": 2} for level in LEVELS]
    for each in findings:
        example = lost_update(each["scripts"], filler) | {"findings": [each["id"]]}
        for level in levels:
            if level["isolation"] in each["levels"]:
                key = LIST_OF_HARM.get(each["harm"], "counter_examples")
                level.setdefault(key, []).append(example)
    return {
        "task": "shop",
        "scripts": list(scripts),
        "levels": levels,
        "findings": list(findings),
        "untested": [{"script": name, "reason": f"{name} uses COPY"} for name in untested],
        "lowest": None if untested else dict.fromkeys(scripts, LEVELS[1 if findings else 0]),
        "command": "pgconc --config choices/plan.toml",
        "covered": 2,
        "ended": True,
        "pairs": 3,
        "pairs_played": 3,
        "hides_values": True,
    } | more


def save(pgconc, first, *further, **more):
    target = {"name": "throwaway", "throwaway": True, "version": "15.18"}
    results = {"format": 1, "complete": True, "targets": [target], "exploration": first}
    results |= {"cells": [], "further_explorations": further} | more
    return pgconc.write("found.json", json.dumps(results))
