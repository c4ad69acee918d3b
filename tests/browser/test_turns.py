"""What a session looks like, served or exported."""

import json

import pytest

from lab import ANSWER, MARKUP
from scripted import call, read, say

WRONG = "Retries are at src/config.py:5: `RETRIES = 5`.\n\nThey are used at src/client.py:18: `retry(RETRIES)`."
MARKDOWN = """## Settings

> *Two* of them matter; see [the guide](https://example.org/guide) and ![a chart](https://example.org/chart.png).

| Name | Where | Line |
|---|---|--:|
| Timeout | **`src/config.py:4`** | `TIMEOUT = 30` |

1. [Retries](src/config.py#L5): `RETRIES = 2`
2. config.py(2): `import os`

In src/config.py, lines 4 and 5: `TIMEOUT = 30`, `RETRIES = 2`.

```python src/config.py:6
问候 = "你好，世界"
```"""


@pytest.fixture(scope="module", autouse=True)
def sessions(lab):
    lab.ask("proof", "问候语在哪里？", read("src/config.py"), say("见src/config.py:6：`问候='你好，世界'`。\n\n" + ANSWER))
    steps = call("devbench__read_file"), call("devbench__list_files"), read("src/config.py"), say(WRONG)
    lab.ask("wrong", "How many retries?", *steps, flags=["--agent", "reader"])
    answer = f"{MARKUP} [link](javascript:alert(1)) ![image](x.png)\n\npage.html:2: `{MARKUP}`\n\npage.html:3: `<p>admin`"
    lab.ask("</title><b>键/?#%", MARKUP, call(MARKUP, **{MARKUP: MARKUP}), read("page.html"), say(answer))
    steps = call("devbench__search_code", query="redis_pool", path="src"), call("devbench__search_code", query=MARKUP)
    lab.ask("denial", "Where is the Redis pool?", *steps, say("NOT FOUND"))
    lab.ask("markdown", "All of it?", read("src/config.py"), say(MARKDOWN))
    lab.ask("twice", "Twice?", read("src/config.py"), say(f"{ANSWER}\n\nIt lasts 60 seconds, src/config.py:4 `TIMEOUT = 30`."))
    lab.ask("attached", "What is this?", flags=["--attach", "page.html"])

    started, *turn = lab.events("proof")
    lab.store_turns("long", 1500)
    lab.store_turns("medium", 35)
    calls = [event for event in turn if event[1].startswith("tool.")]
    lab.store("calls", [started, *[(ts, kind, data.replace('"c1"', f'"c{n}"')) for n in range(70) for ts, kind, data in calls]])
    big = calls[0][0], "tool.call", '{"toolCallId":"c1","name":"mail__send","args":{"id":12345678901234567890}}'
    lab.store("killed", [started, turn[0], (big[0], "runtime.session", "{}"), big])


def test_a_citation_leads_to_its_lines_with_the_quote_highlighted(show, page, expect):
    show("proof")
    expect(page.locator(".verdict")).to_contain_text("VerifiedThe cited lines were shown to the model and hold what it quotes")
    expect(page.locator(".line mark")).to_have_text(['问候 = "你好，世界"', "TIMEOUT = 30"])
    page.locator(".answer").get_by_role("button", name="src/config.py:4").click()
    selected = page.locator(".beside")
    expect(selected.locator(".line.cited")).to_have_text("4TIMEOUT = 30  # seconds")
    expect(selected.locator(".line.around").first).to_have_text("1# Настройки 设置")
    expect(page.locator(".cite.selected")).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(selected).to_have_count(0)
    expect(page.locator(".answer").get_by_role("button", name="src/config.py:4")).to_be_focused()
    page.get_by_role("button", name="Show call c1").first.click()
    expect(page.locator(".step details[open]")).to_contain_text("5: RETRIES = 2")


def test_a_failed_turn_shows_why_and_all_that_was_tried(show, page, expect):
    show("wrong")
    expect(page.locator(".verdict .badge")).to_have_text("Unverified")
    page.locator(".cite.bad").first.click()
    expect(page.locator(".beside")).to_contain_text("RETRIES = 5 is not on src/config.py:5")
    expect(page.locator(".beside .line.cited")).to_have_text("5RETRIES = 2")
    expect(page.locator(".turn .proof").last).to_contain_text("Not observed")
    assert page.locator("mark, .cite.good, .proof.good").count() == 0
    expect(page.locator(".step .tag")).to_have_text(["invalid arguments", "denied", "refused", "unverified", "unverified"])
    page.get_by_text("Draft rejected").first.click()
    expect(page.locator(".step details[open] .answer")).to_contain_text("RETRIES = 5")


def test_a_denial_shows_its_searches(show, page, expect):
    rows = [
        "redis_pool in src: 0 matchesLeft out: hidden files",
        f"{MARKUP} in the whole project: 1 matchLeft out: hidden files",
    ]
    show("denial")
    expect(page.locator(".verdict .badge")).to_have_text("Not found")
    expect(page.locator(".answer + .searches li")).to_have_text(rows)


def test_an_attachment_is_shown_apart_from_the_question(show, page, expect):
    show("attached")
    expect(page.locator(".question")).to_have_text("What is this?")
    page.get_by_text("Attached, and no evidence: page.html").click()
    expect(page.locator(".attachment pre")).to_contain_text(MARKUP)


def test_markup_in_keys_questions_calls_files_and_answers_stays_text(show, page, expect):
    show("</title><b>键/?#%")
    expect(page.locator(".question")).to_have_text(MARKUP)
    expect(page).to_have_title("</title><b>键/?#% · Spoor")
    expect(page.locator(".answer")).to_contain_text(f"{MARKUP} link (javascript:alert(1)) [image: image] (x.png)")
    expect(page.locator(".line.cited code")).to_have_text([MARKUP, "<p>admin⟨U+202E⟩ user</p>"])
    page.locator(".step details").evaluate_all("all => all.forEach(details => details.open = true)")
    expect(page.locator(".step.call .body")).to_contain_text(f"2: {MARKUP}")
    assert page.locator("main :is(img, script, style, b, a), nav :is(img, script, style, b)").count() == 0
    assert page.evaluate("window.hacked") is None

    page.tolerated = ["TrustedHTML"]
    refusal = page.evaluate("() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.name } }")
    assert refusal == "TypeError"


def test_a_long_session_opens_at_its_newest_turn_and_reads_back_on_demand(show, page, expect):
    show("long")
    expect(page.locator(".heading")).to_contain_text("10,501 events")
    expect(page.locator(".question").first).to_have_text("Question 1500")
    assert page.locator(".turn").count() <= 20
    for shown in 10, 20, 30:
        page.locator(".page > .end").scroll_into_view_if_needed()
        expect(page.locator(".turn").nth(shown)).to_be_attached()
    assert page.locator(".question").all_text_contents()[:40] == [f"Question {n}" for n in range(1500, 1460, -1)]


def test_a_session_of_calls_alone_shows_each_once(lab, page, expect):
    page.goto(lab.address("calls"))
    expect(page.locator(".verdict .badge").first).to_have_text("Calls only")
    page.locator(".page > .end").scroll_into_view_if_needed()
    expect(page.locator(".page > .end")).to_be_empty()
    assert page.locator(".step").count() == page.locator(".step.call").count() == 70


def test_a_killed_turn_claims_nothing_and_hides_nothing(lab, page, expect):
    page.goto(lab.address("killed"))
    expect(page.locator(".verdict .badge")).to_have_text("Unfinished")
    expect(page.locator(".step")).to_contain_text(["runtime.session", "mail__sendinterruptedid=12345678901234567890"])


def test_a_citation_from_a_child_leads_to_the_child(lab, page, expect):
    def reply(request):
        asked = [message for message in request["messages"] if message["role"] == "user"][-1]["content"]
        if request["messages"][-1]["role"] == "tool" or asked not in ("Delegate", "Find it"):
            return say("Waiting." if asked == "Delegate" else ANSWER)
        return call("sessions_spawn", task="Find it") if asked == "Delegate" else read("src/config.py")

    lab.ask("parent", "Delegate", reply, flags=["--agent", "lead"])
    page.goto(lab.address("parent"))
    page.get_by_role("link", name="Read by a child").click()
    expect(page.locator(".question")).to_have_text(["Find it"])
    expect(page.locator(".heading")).to_contain_text("child of parent")


def test_lines_that_have_changed_since_they_were_read_are_out_of_date(lab, page, expect):
    answer = say("It is at old.py:1: `LIMIT = 1`.")
    (lab.project / "old.py").write_text("LIMIT = 1\n")
    lab.ask("stale", "What limit?", read("old.py"), answer)
    (lab.project / "old.py").write_text("LIMIT = 22\n")
    lab.ask("stale", "And now?", answer)
    page.goto(lab.address("stale"))
    expect(page.locator(".proof .state")).to_have_text(["Out of date", "Quote found"])


def test_a_narrow_screen_never_scrolls_sideways(lab, page):
    page.set_viewport_size({"width": 320, "height": 700})
    for address, ready in [("sessions/wrong", ".proof"), ("sessions/markdown", "table"), ("tools", ".tool"), ("", ".rows a")]:
        page.goto(f"{lab.url}/#/{address}")
        page.locator(ready).first.wait_for()
        assert page.locator("html, main, .top, .rows, .turn").evaluate_all(
            "all => all.every(e => e.scrollWidth <= e.clientWidth)"
        )


def test_an_export_that_was_cut_short_says_so(lab, page, expect):
    file = lab.export("wrong")
    file.write_bytes(file.read_bytes()[:-2000])
    page.goto(file.as_uri())
    expect(page.locator("main")).to_contain_text("This file is incomplete")


def test_a_single_step_that_answers_shows_its_verdict(lab, page, expect):
    lab.ask("stepwise", "Look.", read("src/config.py"), flags=["--step"])
    lab.ask("stepwise", "How many retries?", say(WRONG), flags=["--step"])
    page.goto(lab.address("stepwise"))
    expect(page.locator(".verdict .badge")).to_have_text(["Unverified", "One step"])


def test_an_answer_is_markdown_and_its_citations_keep_their_marks(show, page, expect):
    show("markdown")
    answer = page.locator(".outcome .answer")
    expect(answer.get_by_role("heading")).to_have_text("Settings")
    expect(answer.locator("blockquote em")).to_have_text("Two")
    expect(answer.get_by_role("columnheader")).to_have_text(["Name", "Where", "Line"])
    expect(answer.locator("td strong .cite.good")).to_have_text("src/config.py:4")
    expect(answer.locator("ol .cite.good")).to_have_text(["src/config.py:5", "config.py(2)"])
    expect(answer.locator("> p .cite.good")).to_have_text(["4", "5"])
    expect(answer.locator("pre .cite.good")).to_have_text("src/config.py:6")
    expect(answer.get_by_role("link")).to_have_attribute("href", "https://example.org/guide")
    expect(answer).to_contain_text("the guide (example.org) and [image: a chart]")
    assert answer.locator("img").count() == 0


def test_each_mention_has_its_own_result(show, page, expect):
    show("twice")
    expect(page.locator(".outcome .cite")).to_have_class(["cite good", "cite bad"])
    page.locator(".cite.bad").click()
    expect(page.locator(".beside")).to_contain_text("The stated value differs")
    expect(page.locator(".beside")).to_contain_text("The answer says 60")
    page.locator(".cite.good").click()
    expect(page.locator(".beside .state")).to_have_text("Quote found")


def test_an_unsure_answer_shows_the_nearest_places_as_no_proof(lab, page, expect):
    *before, (ts, kind, data) = lab.events("proof")
    unsure = json.loads(data) | {"verdict": "observed", "problems": [{"code": "unsure", "message": "No passage."}]}
    lab.store("unsure", [*before, (ts, kind, json.dumps(unsure))])
    page.goto(lab.address("unsure"))
    expect(page.locator(".verdict .badge")).to_have_text("Not sure")
    expect(page.locator(".proof .state")).to_have_text(["A nearest place"] * 2)
    assert page.locator("main .good").count() == 0


def test_a_line_from_an_earlier_turn_has_its_context(lab, show, page, expect):
    lab.ask("recall", "First?")
    lab.ask("recall", "Once more?", say(ANSWER))
    show("recall")
    page.locator(".cite").first.click()
    expect(page.locator(".beside")).to_contain_text("in an earlier turn")
    expect(page.locator(".beside .line.around").first).to_have_text("1# Настройки 设置")


def test_an_answer_is_copied_with_its_verdict(lab, page, expect):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(lab.address("wrong"))
    page.get_by_role("button", name="Copy as Markdown").click()
    page.get_by_role("button", name="Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("> Spoor’s verdict: **unverified**\n> - ") and copied.endswith(f"\n\n{WRONG}\n")


def test_an_export_draws_every_turn(lab, page, expect):
    page.goto(lab.export("medium").as_uri())
    expect(page.locator(".turn")).to_have_count(35)


def test_a_long_export_says_that_it_has_not_drawn_every_turn(lab, page, expect):
    page.goto(lab.export("long").as_uri())
    page.emulate_media(media="print")
    expect(page.get_by_text("Earlier turns were not loaded")).to_be_visible()
    page.emulate_media(media="screen")
    page.get_by_role("button", name="Draw all turns").click()
    expect(page.locator(".turn").nth(100)).to_be_attached()
