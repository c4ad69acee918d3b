"""Finding sessions, and keeping one's place."""

from lab import ANSWER
from scripted import read, say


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


def test_a_missing_session_says_so_and_the_chosen_theme_is_kept(lab, page, expect):
    page.goto(lab.address("absent"))
    expect(page.locator("main")).to_contain_text("No such session")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("html")).to_have_css("color-scheme", "light dark")


def test_search_sees_earlier_questions_and_answers_whatever_their_letters(lab, page, expect):
    lab.ask("tree", "Где ёлка?", read("src/config.py"), say(ANSWER + " Quokka."))
    lab.ask("tree", "And then?")
    page.goto(lab.url)
    for words in "елка", "quokka":
        page.get_by_role("searchbox").fill("nowhere-at-all")
        expect(page.locator(".rows")).to_contain_text("No session matches")
        page.get_by_role("searchbox").fill(words)
        expect(page.locator(".rows .key")).to_have_text(["tree"])


def test_a_filtered_list_stays_fresh_and_tells_failed_from_unverified(lab, page, expect):
    lab.ask("okapi-failed", "Okapi?", 400)
    page.goto(lab.url + "/#/?q=okapi&show=unverified")
    expect(page.locator(".rows")).to_contain_text("No session matches")
    lab.ask("okapi-wrong", "Okapi?", say("a.py:1 `A`"))
    expect(page.locator(".rows .key")).to_have_text(["okapi-wrong"])
    page.get_by_label("Verdict").select_option("error")
    expect(page.locator(".rows .key")).to_have_text(["okapi-failed"])

    page.tolerated = ["ERR_INTERNET_DISCONNECTED"]
    page.context.set_offline(True)
    expect(page.locator(".list")).to_contain_text("cannot be reached")
    expect(page.locator(".rows .key")).to_have_text(["okapi-failed"])
    page.context.set_offline(False)
    expect(page.locator(".list")).not_to_contain_text("cannot be reached")


def test_reload_and_back_keep_the_filter_the_rows_and_both_scroll_positions(lab, page, expect):
    lab.model.script(read("src/config.py"), say(ANSWER))
    for n in range(55):
        lab.request("/v1/turns", message="Walrus?", session=f"walrus-{n}")
    lab.store_turns("deep", 40)
    page.goto(lab.url)
    page.get_by_role("searchbox").fill("walrus")
    expect(page.locator(".rows a").first).to_contain_text("walrus-54")
    page.locator("[data-key=walrus-5]").click()
    page.keyboard.press("j")
    expect(page.locator("main h1")).to_have_text("Session walrus-4")
    page.goto(lab.address("deep"))
    expect(page.locator("main h1")).to_have_text("Session deep")
    for shown in 10, 20:
        page.locator(".page > .end").scroll_into_view_if_needed()
        expect(page.locator(".turn").nth(shown)).to_be_attached()
    turn = page.get_by_role("heading", name="Question 15", exact=True)
    turn.scroll_into_view_if_needed()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def come_back():
        page.get_by_role("link", name="Tools").click()
        page.get_by_role("heading", name="Servers and tools").wait_for()
        page.go_back()

    for leave in page.reload, come_back:
        leave()
        expect(page.get_by_role("searchbox")).to_have_value("walrus")
        expect(page.locator(".rows a")).to_have_count(55)
        expect(page.locator("[data-key=walrus-4]")).to_be_in_viewport()
        expect(turn).to_be_in_viewport()


def test_a_turn_from_the_terminal_is_running_in_the_list_and_on_its_page(lab, page, expect, gate):
    lab.ask("terminal", "First?")
    page.goto(lab.address("terminal"))
    expect(page.locator(".question")).to_have_text("First?")
    lab.model.script(gate, 400)
    process = lab.spawn("ask", "--session", "terminal", "Second?")
    expect(page.locator(".verdict .badge")).to_have_text(["Running", "Verified"])
    expect(page.locator(".rows [aria-current] .badge")).to_have_text("Running")
    gate.set()
    assert process.wait(30) == 1
    expect(page.locator(".verdict .badge")).to_have_text(["Failed", "Verified"])
    expect(page.locator(".turn").first).to_contain_text("the model refuses")


def test_a_key_that_is_used_again_shows_only_the_new_session(lab, page, expect):
    lab.ask("reused", "Old?")
    page.goto(lab.address("reused"))
    expect(page.locator(".question")).to_have_text("Old?")
    assert lab.run("sessions", "delete", "--yes", "reused").returncode == 0
    lab.ask("reused", "New?")
    lab.ask("reused", "Newer?")
    expect(page.locator(".question")).to_have_text(["Newer?", "New?"])
