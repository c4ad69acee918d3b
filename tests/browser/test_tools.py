"""The tools page."""

import os
import signal


def card(page, name):
    return page.locator(".server", has=page.get_by_role("heading", name=name, exact=True))


def test_it_says_why_each_tool_is_offered_or_not(lab, page, expect):
    page.goto(lab.url + "/#/tools")
    search = page.locator(".tool", has_text="devbench__search_code")
    expect(search.locator(".offer strong")).to_have_text("Offered")
    page.get_by_label("Agent").select_option("reader")
    expect(search.locator(".offer")).to_have_text("Not offeredagents.entries.reader.tools.deny has devbench__search_code")
    expect(page.locator(".tool", has_text="devbench__list_files")).to_contain_text("Needs approval")
    expect(page.locator(".tool", has_text="sessions_spawn")).to_contain_text("Not offered")


def test_a_server_that_died_is_failed_and_first_until_it_is_checked_again(own_lab, stranger, expect):
    pid = own_lab.folder / "pid"
    own_lab.servers["mortal"] = {"command": "sh", "args": ["-c", f'echo $$ > "{pid}"; exec "{own_lab.binary}" devbench']}
    own_lab.configure()
    stranger.get_by_role("link", name="Tools").click()
    expect(card(stranger, "mortal").locator(".badge")).to_have_text("Ready")
    os.kill(int(pid.read_text()), signal.SIGKILL)
    stranger.reload()
    expect(stranger.locator(".server header").first).to_contain_text("mortalFailed")
    expect(stranger.locator(".lead")).to_contain_text("1 server failed")
    stranger.get_by_role("button", name="Check again").click()
    expect(card(stranger, "mortal").locator(".badge")).to_have_text("Ready")


def test_a_hung_server_hides_no_other_and_each_obstacle_is_named(own_lab, stranger, expect):
    own_lab.servers = {"hung": {"command": "sleep", "args": ["100"]}, "banned": {"command": "true"}}
    own_lab.tools = {"deny": ["banned__*"]}
    own_lab.configure()
    stranger.get_by_role("link", name="Tools").click()
    expect(card(stranger, "hung").locator(".badge")).to_have_text("Starting")
    expect(card(stranger, "devbench").locator(".badge")).to_have_text("Ready")
    expect(card(stranger, "banned")).to_contain_text("tools.deny has banned__*")

    own_lab.servers = {"unset": {"command": "true", "env": {"KEY": "${NOT_SET_ANYWHERE}"}}}
    own_lab.configure()
    expect(stranger.locator("main")).to_contain_text("every question to this agent fails")
    expect(card(stranger, "unset")).to_contain_text("NOT_SET_ANYWHERE")

    (own_lab.home / "spoor.json").write_text("{tools: {deny: [")
    stranger.get_by_role("button", name="Check again").click()
    expect(stranger.locator("main")).to_contain_text("The config's last edit is broken")
