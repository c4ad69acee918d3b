"""Times the opening of a short and a long session: pytest -s tests/browser/benchmark.py"""

import statistics
import time

RUNS = 15


def test_opening(lab, page):
    addresses = {}
    for turns in 100, 1000:
        lab.store_turns(f"of-{turns}", turns)
        addresses |= {("served", turns): lab.address(f"of-{turns}"), ("exported", turns): lab.export(f"of-{turns}").as_uri()}
    times = {case: [] for case in addresses}
    for _ in range(RUNS):
        for (how, turns), address in addresses.items():
            tab = page.context.new_page()
            began = time.perf_counter()
            tab.goto(address, wait_until="commit")
            tab.wait_for_function("() => document.querySelector('.question')")
            times[how, turns].append(time.perf_counter() - began)
            assert tab.locator(".question").first.text_content() == f"Question {turns}"
            tab.close()
    for how in "served", "exported":
        short, long = (1000 * statistics.median(times[how, turns]) for turns in (100, 1000))
        print(f"\n{how}: 100 turns {short:.0f} ms, 1,000 turns {long:.0f} ms, ratio {long / short:.2f}")
