"""Asking, stopping, asking again, attaching and approving."""

import json
import re

from lab import ANSWER, MARKUP, OTHER_TOKEN, TOKEN
from scripted import call, read, say


def ask(page, question):
    page.locator("#question").fill(question)
    page.keyboard.press("Enter")


def asked(lab, page):
    return [json.loads(data) for _, kind, data in lab.events(page.url.rsplit("/", 1)[1]) if kind == "turn.started"]


def test_a_question_is_watched_live_followed_up_stopped_and_asked_again(lab, page, expect, gate):
    lab.model.script(read("src/config.py"), gate, say(ANSWER))
    page.goto(lab.url + "/#/new")
    ask(page, "Где задан таймаут?")
    expect(page.locator(".step")).to_contain_text(["devbench__read_file", "Waiting for the model"])
    expect(page.locator(".verdict .badge")).to_have_text("Running")
    page.keyboard.type("and now?")
    expect(page.locator(".totals")).to_contain_text(re.compile(r"\d\.\d s"))  # the time goes on with no event
    gate.set()
    expect(page.locator(".verdict .badge")).to_have_text("Verified")
    expect(page.locator(".rows [aria-current]")).to_contain_text(re.compile("Verified.*Где задан таймаут"))
    expect(page.get_by_text("Waiting for the model")).to_have_count(0)

    gate.clear()
    lab.model.script(gate, say(ANSWER))
    page.keyboard.press("Enter")
    expect(page.locator(".verdict .badge")).to_have_text(["Running", "Verified"])
    expect(page.locator(".question")).to_have_text(["and now?", "Где задан таймаут?"])
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".verdict .badge")).to_have_text(["Stopped", "Verified"])
    assert page.locator("main .bad").count() == 0
    gate.set()
    page.get_by_role("button", name="Ask again").click()
    expect(page.locator(".verdict .badge")).to_have_text(["Verified", "Stopped", "Verified"])


def test_a_failed_turn_is_asked_again_on_the_same_terms(lab, page, expect):
    lab.ask("retry", "Again?", 400, flags=["--agent", "reader", "--tools", "devbench__read_file", "--attach", "page.html"])
    lab.model.script(read("src/config.py"), say(ANSWER))
    page.goto(lab.address("retry"))
    expect(page.locator(".ask .agent")).to_have_text("to reader")
    page.get_by_role("button", name="Ask again").evaluate("button => { button.click(); button.click() }")
    expect(page.locator(".verdict .badge")).to_have_text(["Verified", "Failed"])
    first, second = asked(lab, page)
    assert first == second and second["tools"] == ["devbench__read_file"]


def test_a_refused_question_is_kept_and_can_be_edited(lab, page, expect):
    page.tolerated = ["404"]
    page.goto(lab.url + "/#/new")
    page.locator("main option:checked").evaluate("option => option.value = 'gone'")
    ask(page, "Still here?")
    expect(page.locator(".pending")).to_contain_text('There is no agent "gone"')
    page.reload()
    expect(page.locator(".rows a").first).to_contain_text(re.compile("Not asked.*Still here"))
    page.get_by_role("button", name="Edit").click()
    expect(page.get_by_label("Ask about the project")).to_have_value("Still here?")
    expect(page.get_by_label("Agent")).to_have_value("gone")


def test_a_draft_keeps_its_agent_through_back_and_reload(lab, page, expect):
    lab.model.script(read("src/config.py"), say(ANSWER))
    page.goto(lab.url + "/#/new")
    page.get_by_label("Agent").select_option("reader")
    page.locator("#question").fill("Which agent?")
    page.get_by_role("link", name="Tools").click()
    page.get_by_role("heading", name="Servers and tools").wait_for()
    page.go_back()
    page.reload()
    expect(page.locator("#question")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".verdict .badge")).to_have_text("Verified")
    assert [(turn["question"], turn["agent"]) for turn in asked(lab, page)] == [("Which agent?", "reader")]


def test_a_queued_follow_up_stays_queued_and_runs_once(lab, page, expect, gate):
    lab.model.script(read("src/config.py"), gate, say(ANSWER))
    page.goto(lab.url + "/#/new")
    ask(page, "First?")
    expect(page.locator(".verdict .badge")).to_have_text("Running")
    ask(page, f"Second, {TOKEN}?")
    ask(page, "Withdrawn?")
    expect(page.locator(".pending .verdict")).to_contain_text(["the turn before this one"] * 2)
    page.get_by_role("button", name="Withdraw").first.click()
    expect(page.locator(".verdict .badge")).to_have_text(["Not asked", "Waiting", "Running"])
    page.reload()
    expect(page.locator(".verdict .badge")).to_have_text(["Not asked", "Waiting", "Running"])
    expect(page.locator("#question")).to_have_value("")
    gate.set()
    expect(page.locator(".verdict .badge")).to_have_text(["Not asked", "Verified", "Verified"])
    assert [turn["question"] for turn in asked(lab, page)] == ["First?", "Second, [redacted]?"]


def test_stop_works_with_many_tabs_on_the_turn(lab, page, expect, gate):
    lab.model.script(gate, say(ANSWER))
    page.goto(lab.url + "/#/new")
    ask(page, "Crowded?")
    expect(page.locator(".verdict .badge")).to_have_text("Running")
    tabs = [page.context.new_page() for _ in range(7)]
    for tab in tabs:
        tab.goto(page.url)
        expect(tab.locator(".verdict .badge")).to_have_text("Running")
    tabs[-1].get_by_role("button", name="Stop").click()
    expect(page.locator(".verdict .badge")).to_have_text("Stopped")
    for tab in tabs:
        tab.close()


def test_a_child_is_stopped_from_its_own_page_or_its_parent(lab, page, expect, gate):
    def reply(request):
        last = request["messages"][-1]
        if last["content"] == "Find it":
            gate.wait(60)
        return call("sessions_spawn", task="Find it") if last["content"] == "Delegate" else say("Waiting.")

    lab.model.script(reply)
    for key in "by-child", "by-parent":
        lab.request("/v1/turns", message="Delegate", session=key, agent="lead")
        child = next(json.loads(data)["childSessionKey"] for _, kind, data in lab.events(key) if kind == "child.spawned")
        page.goto(lab.address(child))
        expect(page.locator(".verdict .badge")).to_have_text("Running")
        if key == "by-parent":
            page.get_by_role("main").get_by_role("link", name=key, exact=True).click()
            page.get_by_label("Ask a follow-up").wait_for()
        page.get_by_role("button", name="Stop").click()
        page.goto(lab.address(child))
        expect(page.locator(".verdict .badge")).to_have_text("Stopped")


def test_a_question_that_waits_for_a_hung_server_says_so_and_can_be_withdrawn(own_lab, stranger, expect):
    own_lab.servers["hung"] = {"command": "sleep", "args": ["100"]}
    own_lab.configure()
    ask(stranger, "Anyone?")
    expect(stranger.locator(".pending")).to_contain_text("For the server hung to start")
    stranger.reload()
    stranger.get_by_role("button", name="Withdraw").click()
    stranger.get_by_role("button", name="Edit").click()
    expect(stranger.get_by_label("Ask about the project")).to_have_value("Anyone?")


def test_files_are_attached_as_they_were_saved(lab, page, expect):
    def choose(name, content):
        page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})

    lab.model.script(read("src/config.py"), say(ANSWER))
    page.tolerated = ["400"]
    page.goto(lab.url + "/#/new")
    choose("huge.log", b"line\n" * 1_000_000)
    expect(page.locator(".ask .callout")).to_contain_text("huge.log: it is over the limit")
    choose("unwanted.txt", b"no")
    page.get_by_label("Remove unwanted.txt").click()
    choose("трасса.txt", "Ошибка\r\n错误\r\n".encode("utf-16"))
    page.get_by_label("Remove трасса.txt").wait_for()
    page.reload()
    ask(page, "What is this?")
    expect(page.locator(".verdict .badge")).to_have_text("Verified")
    assert asked(lab, page)[0]["attachments"] == [{"name": "трасса.txt", "text": "Ошибка\n错误\n"}]


def test_a_held_call_is_approved_or_refused_with_its_arguments_in_view(lab, page, expect):
    lab.model.script(*[call("devbench__list_files", path=path) for path in ("src", MARKUP)], say("NOT FOUND"))
    page.goto(lab.url + "/#/new")
    page.get_by_label("Agent").select_option("reader")
    ask(page, "What is there?")
    expect(page.locator(".approval")).to_contain_text('devbench__list_files with:{ "path": "src" }')
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".approval pre")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Refuse").click()
    expect(page.locator(".step")).to_contain_text(["Call c1: approved by the owner", "denied", "Call c2: refused by the owner"])
    expect(page.locator(".approval")).to_have_count(0)


def test_a_senders_held_call_is_the_owners_to_approve(lab, page, stranger, expect):
    lab.model.script(call("devbench__list_files", path="src"), say("NOT FOUND"))
    lab.sign_in(stranger, OTHER_TOKEN)
    ask(stranger, "May I?")
    expect(stranger.locator(".approval")).to_contain_text("Only the gateway’s owner may approve it")
    expect(stranger.locator(".approval button")).to_have_text(["Refuse"])
    page.goto(lab.url + "/#/tools")
    page.get_by_role("button", name="Approve").click()
    expect(stranger.locator(".timeline")).to_contain_text("approved by the owner")
