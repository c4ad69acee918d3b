"""Getting in."""

import signal
import time

from lab import SENDER_TOKEN, TOKEN


def test_a_link_from_a_running_gateway_signs_in_once(lab, stranger, expect):
    lab.ask("linked 键/1", "Linked?")
    link = lab.run("sessions", "open", "linked 键/1").stdout.strip()
    assert link.startswith(lab.url) and TOKEN not in link
    stranger.goto(link)
    expect(stranger.locator(".question")).to_have_text("Linked?")
    assert "code=" not in stranger.url

    stranger.tolerated = ["401"]
    stranger.get_by_label("Sign out").click()
    expect(stranger.get_by_label("Or paste a token")).to_be_visible()
    stranger.goto(link)
    expect(stranger.get_by_role("alert")).to_contain_text("That link has been used")


def test_open_serves_the_viewer_itself_until_ctrl_c(bare_lab, stranger, expect):
    bare_lab.ask("alone", "Alone?")
    opener, opened = bare_lab.folder / "xdg-open", bare_lab.folder / "opened"
    opener.write_text(f'#!/bin/sh\nprintf %s "$1" > "{opened}"\n')
    opener.chmod(0o755)
    process, link = bare_lab.start("sessions", "open", PATH=str(bare_lab.folder), DISPLAY=":test")
    stranger.goto(link)
    expect(stranger.locator(".question")).to_have_text("Alone?")
    deadline = time.monotonic() + 30
    while not (opened.exists() and opened.read_text() == link):
        assert time.monotonic() < deadline, "the link did not reach the desktop"
        time.sleep(0.02)

    stranger.tolerated = ["ERR_CONNECTION"]
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
    expect(stranger.locator("main")).to_contain_text("The gateway cannot be reached")


def test_a_pasted_token_is_not_kept_and_a_sender_sees_only_their_own(lab, stranger, expect):
    lab.ask("private", "The owner's?")
    stranger.tolerated = ["401"]
    stranger.goto(lab.url)
    stranger.get_by_label("Or paste a token").fill("wrong")
    stranger.keyboard.press("Enter")
    expect(stranger.get_by_role("alert")).to_contain_text("does not know that token")
    stranger.get_by_label("Or paste a token").fill(SENDER_TOKEN)
    stranger.keyboard.press("Enter")
    expect(stranger.locator(".rows")).to_contain_text("No sessions yet")
    assert SENDER_TOKEN not in stranger.evaluate("JSON.stringify([localStorage, sessionStorage, location.href])")
    assert stranger.context.cookies() == []
