"""Asking, finding sessions, and the tools page."""

import re
import threading

from lab import ANSWER
from scripted import read, say


def test_a_question_is_watched_live_and_followed_up(lab, page, expect):
    gate = threading.Event()
    lab.model.script(read("src/config.py"), gate, say(ANSWER))
    page.goto(lab.url + "/#/new")
    page.get_by_label("Ask about the project").fill("Где задан таймаут?")
    page.keyboard.press("Enter")
    expect(page.locator(".step")).to_contain_text(["devbench__read_file", "Waiting for the model"])
    expect(page.locator(".verdict .badge")).to_have_text("Running")
    gate.set()
    expect(page.locator(".verdict .badge")).to_have_text("Verified")
    expect(page.locator(".rows [aria-current]")).to_contain_text(re.compile("Verified.*Где задан таймаут"))
    expect(page.get_by_text("Waiting for the model")).to_have_count(0)

    gate.clear()
    lab.model.script(gate, say(ANSWER))
    page.get_by_label("Ask a follow-up").fill("And again?")
    page.keyboard.press("Enter")
    expect(page.locator(".question")).to_have_text(["And again?", "Где задан таймаут?"])
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".turn").first).to_contain_text("The turn was interrupted.")
    gate.set()


def test_a_turn_from_the_terminal_appears_by_itself(lab, page, expect):
    lab.ask("shared", "First?")
    page.goto(lab.address("shared"))
    expect(page.locator(".question")).to_have_text("First?")
    lab.ask("shared", "Second?", 400)
    expect(page.locator(".verdict .badge")).to_have_text(["Failed", "Verified"])
    expect(page.locator(".turn").first).to_contain_text("the model refuses")


def test_a_refused_question_is_not_lost(lab, page, expect):
    page.tolerated = ["404"]
    page.goto(lab.url + "/#/new")
    page.locator("main option:checked").evaluate("option => option.value = 'gone'")
    page.get_by_label("Ask about the project").fill("Still here?")
    page.keyboard.press("Enter")
    expect(page.locator(".ask .callout")).to_contain_text('There is no agent "gone"')
    expect(page.get_by_label("Ask about the project")).to_have_value("Still here?")


def test_sessions_are_searched_filtered_and_walked_by_keyboard(lab, page, expect):
    lab.ask("zebra-1", "斑马 timeout?")
    lab.ask("zebra-2", "斑马 cache?", read("src/config.py"), say("NOT FOUND"))
    page.goto(lab.url)
    page.get_by_role("heading", name="Ask a question").wait_for()
    page.keyboard.press("/")
    page.keyboard.insert_text("斑马")
    expect(page.locator(".rows .key")).to_have_text(["zebra-2", "zebra-1"])
    page.keyboard.press("Escape")
    for key, session in [("j", "zebra-2"), ("j", "zebra-1"), ("k", "zebra-2")]:
        page.keyboard.press(key)
        expect(page.locator("main h1")).to_have_text(f"Session {session}")
    page.get_by_label("Verdict").select_option("verified")
    expect(page.locator(".rows .key")).to_have_text(["zebra-1"])
    page.get_by_label("Verdict").select_option("observed")
    expect(page.locator(".rows")).to_contain_text("No session matches")


def test_the_tools_page_says_why_each_tool_is_offered_or_not(lab, page, expect):
    page.goto(lab.url + "/#/tools")
    search = page.locator(".tool", has_text="devbench__search_code")
    expect(search.locator(".offer strong")).to_have_text("Offered")
    page.get_by_label("Agent").select_option("reader")
    expect(search.locator(".offer")).to_have_text("Not offeredagents.entries.reader.tools.deny has devbench__search_code")
    expect(page.locator(".tool", has_text="devbench__list_files")).to_contain_text("Needs approval")
    expect(page.locator(".tool", has_text="sessions_spawn")).to_contain_text("Not offered")


def test_a_missing_session_says_so_and_the_chosen_theme_is_kept(lab, page, expect):
    page.tolerated = ["404"]
    page.goto(lab.address("absent"))
    expect(page.locator("main")).to_contain_text("No such session")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("html")).to_have_css("color-scheme", "light dark")
