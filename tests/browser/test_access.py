"""Signing in and out."""

import signal
import time

from lab import ANSWER, OTHER_TOKEN, SENDER_TOKEN, TOKEN
from scripted import read, say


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


def test_a_pasted_token_is_not_kept_and_a_sender_sees_only_their_own(bare_lab, stranger, expect):
    lab = bare_lab
    lab.start_gateway()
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


def pass_of(page):
    return page.evaluate("JSON.parse(localStorage['spoor.signin']).pass")


def test_signing_out_empties_every_tab_and_the_next_person_inherits_nothing(lab, stranger, expect):
    lab.model.script(read("src/config.py"), say(ANSWER))
    lab.request("/v1/turns", SENDER_TOKEN, message="Guest’s secret?", session="same")
    lab.request("/v1/turns", OTHER_TOKEN, message="Other’s own?", session="same")
    lab.sign_in(stranger, SENDER_TOKEN)
    expect(stranger.locator(".who")).to_have_text("Signed in as guest")
    second = stranger.context.new_page()
    second.goto(lab.address("same") + "?q=secret")
    second.get_by_label("Ask a follow-up").fill("A secret draft")
    stranger.get_by_label("Sign out").click()
    expect(second.get_by_label("Or paste a token")).to_be_visible()
    lab.sign_in(stranger, OTHER_TOKEN)
    assert second.url == lab.url + "/#/"
    assert "secret" not in second.content() + second.evaluate("JSON.stringify([localStorage, sessionStorage])")
    second.get_by_role("button", name="Continue as other").click()
    second.get_by_role("link", name="Other’s own?").click()
    expect(second.locator(".question")).to_have_text(["Other’s own?"])
    expect(second.get_by_label("Ask a follow-up")).to_have_value("")


def test_back_does_not_show_what_an_earlier_person_searched_for(lab, stranger, expect):
    lab.sign_in(stranger, SENDER_TOKEN)
    stranger.get_by_role("searchbox").fill("secret")
    stranger.get_by_role("link", name="Tools").click()
    stranger.get_by_label("Sign out").click()
    lab.sign_in(stranger, OTHER_TOKEN)
    stranger.go_back()
    expect(stranger).to_have_url(lab.url + "/#/")
    expect(stranger.get_by_role("searchbox")).to_have_value("")


def test_a_tab_whose_sign_in_had_ended_is_emptied_too(lab, stranger, expect):
    stranger.tolerated = ["401"]
    lab.sign_in(stranger, SENDER_TOKEN)
    stranger.locator("#question").fill("secret")
    stranger.get_by_role("searchbox").fill("secret")
    stranger.request.delete(lab.url + "/viewer/pass", headers={"Authorization": f"Bearer {pass_of(stranger)}"})
    expect(stranger.get_by_role("alert")).to_contain_text("Your sign-in has ended")
    lab.sign_in(stranger.context.new_page(), OTHER_TOKEN)
    expect(stranger).to_have_url(lab.url + "/#/")
    assert "secret" not in stranger.evaluate("JSON.stringify(sessionStorage)")


def test_a_pass_ends_when_it_is_replaced_or_given_up_offline(lab, stranger, expect):
    lab.ask("replaced", "Whose?")
    lab.sign_in(stranger, SENDER_TOKEN)
    second, replaced = stranger.context.new_page(), pass_of(stranger)
    second.goto(lab.run("sessions", "open", "replaced").stdout.strip())
    expect(second.locator(".question")).to_have_text("Whose?")
    expect(stranger.get_by_role("alert")).to_contain_text("changed in another tab")
    assert lab.request("/v1/sessions", replaced)[0] == 401

    given_up, stranger.tolerated = pass_of(second), ["401"]
    second.context.set_offline(True)
    second.get_by_label("Sign out").click()
    expect(second.get_by_role("status")).to_contain_text("could not be told")
    assert given_up not in second.evaluate("JSON.stringify(localStorage)")
    second.context.set_offline(False)
    expect(second.get_by_text("could not be told")).to_have_count(0)
    assert lab.request("/v1/sessions", given_up)[0] == 401


def test_a_draft_outlasts_a_sign_in_that_ended_by_itself(own_lab, stranger, expect):
    stranger.tolerated = ["401", "ERR_"]
    stranger.locator("#question").fill("Half a thought")
    own_lab.gateway.terminate()
    own_lab.gateway.wait(30)
    own_lab.start("gateway", "run")
    expect(stranger.get_by_role("alert")).to_contain_text("Your sign-in has ended")
    own_lab.sign_in(stranger)
    expect(stranger.locator("#question")).to_have_value("Half a thought")


def test_a_senders_session_is_only_read_by_the_owner_and_never_opened_unasked(lab, page, stranger, expect):
    lab.ask("owners-last", "Mine?")
    lab.model.script(400)
    lab.request("/v1/turns", SENDER_TOKEN, message="Theirs?", session="theirs")
    assert "/sessions/owners-last?" in lab.run("sessions", "open").stdout
    page.goto(lab.address("sender:guest:theirs"))
    expect(page.locator("main")).to_contain_text("the model refuses")
    expect(page.locator("#question")).to_have_count(0)
    expect(page.get_by_role("button", name="Ask again")).to_have_count(0)
    stranger.goto(lab.address("theirs"))
    lab.sign_in(stranger, SENDER_TOKEN)
    expect(stranger.locator(".outcome")).to_contain_text("the model did not answer; try again")
