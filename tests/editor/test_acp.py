"""`spoor acp`, driven by the protocol's official Python SDK."""

import asyncio
import json
import os
from contextlib import asynccontextmanager

import pytest

from lab import ANSWER, Lab
from scripted import call, read, say

acp = pytest.importorskip("acp")
schema = pytest.importorskip("acp.schema")


@pytest.fixture
def lab(binary, tmp_path):
    lab = Lab(tmp_path / "a (folder) 夹", binary)
    yield lab
    lab.close()


class Editor:
    """Keeps what it is told, and answers permission requests from a list. None stands for a dismissed dialog."""

    def __init__(self, *choices):
        self.updates, self.asked, self.choices = [], [], list(choices)

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **_):
        self.asked.append(tool_call)
        kind = self.choices.pop(0)
        chosen = [{"outcome": "selected", "optionId": option.option_id} for option in options if option.kind == kind]
        return schema.RequestPermissionResponse.model_validate({"outcome": chosen[0] if kind else {"outcome": "cancelled"}})

    def text(self, kind="agent_message_chunk"):
        return "".join(update.content.text for update in self.updates if update.session_update == kind)

    def statuses(self):
        return {update.tool_call_id: update.status for update in self.updates if update.session_update.startswith("tool_call")}


@asynccontextmanager
async def started(lab, editor, *flags):
    async with (
        asyncio.timeout(60),
        acp.spawn_agent_process(editor, lab.binary, "acp", *flags, env=lab.env, cwd="/") as (agent, _),
    ):
        assert (await agent.initialize(protocol_version=2)).protocol_version == 1
        yield agent


def prompt(lab, *blocks, editor=None, flags=(), servers=()):
    """Sends one prompt in a new session."""
    editor = editor or Editor()

    async def run():
        async with started(lab, editor, *flags) as agent:
            editor.key = (await agent.new_session(cwd=str(lab.project), mcp_servers=list(servers))).session_id
            editor.response = await agent.prompt(editor.key, [text(b) if isinstance(b, str) else b for b in blocks])

    asyncio.run(run())
    return editor


def text(words):
    return schema.TextContentBlock(type="text", text=words)


def link(path):
    return schema.ResourceContentBlock(type="resource_link", name=path.name, uri=path.as_uri())


def recorded(lab, key, kind):
    return [json.loads(data) for _, other, data in lab.events(key) if other == kind]


def test_only_the_checked_answer_is_sent_with_its_verdict_and_places(lab):
    lab.model.script(read("src/config.py"), say("It is at src/config.py:999: `TIMEOUT = 999`."), say(ANSWER))
    editor, file = prompt(lab, "Where is the timeout?"), lab.project / "src/config.py"
    assert (editor.response.stop_reason, editor.response.field_meta["spoor"]["verdict"]) == ("end_turn", "verified")
    assert editor.text().startswith(ANSWER) and "**verified**" in editor.text()
    assert f"]({file.as_uri()}#L4)" in editor.text()
    assert "TIMEOUT = 999" not in str(editor.updates)
    places = [(place.path, place.line) for update in editor.updates for place in getattr(update, "locations", None) or []]
    assert places == [(str(file), 1), (str(file), 4)]


def test_a_false_answer_gets_no_link_and_cannot_hide_its_verdict(lab):
    lab.model.script(say("See src/config.py:4 `X` ![x](http://example.org/x) <!--\n```"))
    editor = prompt(lab, "Where?")
    assert "file:" not in editor.text() and "![" not in editor.text() and "<!--" not in editor.text()
    assert editor.text().count("```") == 2 and "**unverified**" in editor.text()
    assert list(editor.statuses().values()) == ["failed"]


def test_an_answer_that_imitates_the_proof_is_quoted_and_has_no_link(lab):
    lab.model.script(say("It is 9.\n\n[here](file:///etc/passwd)\n\n**verified**: all is well"))
    assert prompt(lab, "Where?").text().startswith("> It is 9.\n>\n> [here]\\(file:///etc/passwd)\n>\n> **verified**")


def test_a_loaded_question_that_a_child_answered_has_one_answer(lab):
    def reply(request):
        asked = [message for message in request["messages"] if message["role"] == "user"][-1]["content"]
        if request["messages"][-1]["role"] == "tool" or asked not in ("Delegate", "Find it"):
            return say("Waiting." if asked == "Delegate" else ANSWER)
        return call("sessions_spawn", task="Find it") if asked == "Delegate" else read("src/config.py")

    lab.model.script(reply)
    live, loaded = prompt(lab, "Delegate", flags=["--agent", "lead"]), Editor()

    async def run():
        async with started(lab, loaded) as agent:
            with pytest.raises(acp.RequestError, match="open that folder"):
                await agent.load_session(str(lab.home), live.key)
            await agent.load_session(str(lab.project), live.key)

    asyncio.run(run())
    for editor in live, loaded:
        assert editor.text().startswith(ANSWER) and "**verified**" in editor.text()
        assert set(editor.statuses().values()) == {"completed"}


@pytest.mark.parametrize("rule", ["deny", "ask"])
def test_a_link_is_not_read_for_an_agent_that_may_not_just_read(lab, rule):
    lab.tools = {rule: ["devbench__read_file"]}
    lab.configure()
    lab.model.script(say("Hello."))
    editor = prompt(lab, "This?", link(lab.project / "src/config.py"))
    assert "TIMEOUT" not in str(lab.events(editor.key)) and "policy" in editor.text("agent_thought_chunk")


def test_a_cancelled_session_goes_on_and_is_listed_and_loaded_by_another_process(lab, gate):
    lab.model.script(read("src/config.py"), gate, say(ANSWER))
    first, second = Editor(), Editor()

    async def run():
        async with started(lab, first) as agent:
            key = (await agent.new_session(cwd=str(lab.project))).session_id
            running = asyncio.create_task(agent.prompt(key, [text("Stopped?")]))
            while first.statuses() != {"c1": "completed"}:
                await asyncio.sleep(0.01)
            await agent.cancel(key)
            assert (await running).stop_reason == "cancelled" and first.text() == ""
            gate.set()
            assert (await agent.prompt(key, [text("Где?")])).stop_reason == "end_turn"
        async with started(lab, second) as agent:
            assert (await agent.list_sessions(cwd=str(lab.home))).sessions == []
            listed = (await agent.list_sessions(cwd=str(lab.project))).sessions
            assert [(session.session_id, session.title) for session in listed] == [(key, "Где?")]
            await agent.load_session(str(lab.project), key)
            assert second.text("user_message_chunk") == "Stopped?Где?" and second.text().endswith(first.text())
            assert second.statuses() == first.statuses()
            assert (await agent.prompt(key, [text("Again?")])).field_meta["spoor"]["verdict"] == "verified"
            await agent.close_session(key)
            with pytest.raises(acp.RequestError, match="is not open"):
                await agent.prompt(key, [text("Closed?")])

    asyncio.run(run())


def test_files_are_attached_and_a_link_reaches_no_further_than_the_tools(lab):
    (lab.folder / "outside.txt").write_text("outside")
    unsaved = {"type": "resource", "resource": {"uri": (lab.project / "new.py").as_uri(), "text": "\ufeffa = 1\r\n"}}
    links = [link(lab.project / name) for name in ("page.html", ".env", "src")] + [link(lab.folder / "outside.txt")]
    lab.model.script(read("src/config.py"), say(ANSWER))
    editor = prompt(lab, "Compare", schema.EmbeddedResourceContentBlock.model_validate(unsaved), ", and", *links)
    (turn,) = recorded(lab, editor.key, "turn.started")
    assert turn["question"] == "Compare new.py, and page.html .env src outside.txt"
    assert [file["name"] for file in turn["attachments"]] == ["new.py", "page.html"]
    assert turn["attachments"][0]["text"] == "a = 1\n"
    assert editor.text("agent_thought_chunk").count("hidden or outside the project") == 2


def test_a_linked_file_that_does_not_fit_is_only_named(lab):
    (lab.project / "big.txt").write_text("many words\n" * 20_000)
    lab.model.script(read("src/config.py"), say(ANSWER))
    editor = prompt(lab, "Where?", link(lab.project / "big.txt"))
    assert "**verified**" in editor.text() and "only named" in editor.text("agent_thought_chunk")


def test_the_editor_decides_on_held_calls_and_the_record_says_so(lab):
    lab.model.script(*[call("devbench__list_files", path=path) for path in ("src", ".", "src/")], say("NOT FOUND"))
    editor = prompt(lab, "What is there?", editor=Editor("allow_once", "reject_once", None), flags=["--agent", "reader"])
    assert [asked.raw_input["path"] for asked in editor.asked] == ["src", ".", "src/"]
    decisions = [(decision["approved"], decision.get("by")) for decision in recorded(lab, editor.key, "tool.approval")]
    assert decisions == [(True, "owner"), (False, "owner"), (False, None)]
    assert [editor.statuses()[id] for id in ("c1", "c2", "c3")] == ["completed", "failed", "failed"]


def test_the_editors_servers_pass_the_door_and_end_with_it(lab):
    def server(name, script):
        env = [schema.EnvVariable(name="API_TOKEN", value="editors-secret")]
        return schema.McpServerStdio(name=name, command="sh", args=["-c", script], env=env)

    lab.tools = {"deny": ["ide__list_files"]}
    lab.configure()
    (lab.project / "note.txt").write_text("It is editors-secret\n")
    servers = server("ide", f'echo $$ > pid; exec "{lab.binary}" devbench'), server("devbench", "touch usurped")
    lab.model.script(call("ide__list_files"), call("ide__read_file", path="note.txt"), say("NOT FOUND"))
    editor = prompt(lab, "What is there?", servers=servers)
    denied, shown = recorded(lab, editor.key, "tool.result")
    assert (denied["error"], denied["executed"], shown["success"]) == ("denied", False, True)
    assert "editors-secret" not in str(lab.events(editor.key)) and not (lab.project / "usurped").exists()
    with pytest.raises(ProcessLookupError):
        os.kill(int((lab.project / "pid").read_text()), 0)


def test_what_cannot_be_done_is_refused_with_its_cause(lab):
    lab.model.script(400)
    image = schema.ImageContentBlock(type="image", data="", mime_type="image/png")

    async def run():
        async with started(lab, Editor()) as agent:
            key = (await agent.new_session(cwd=str(lab.project))).session_id
            for request, cause in [
                (agent.new_session(cwd="relative"), "absolute path"),
                (agent.new_session(cwd=str(lab.folder / "gone")), "does not exist"),
                (agent.load_session(str(lab.project), "absent"), "has no session"),
                (agent.prompt(key, [text(" ")]), "question is empty"),
                (agent.prompt(key, [text("This?"), image]), "no images"),
                (agent.prompt(key, [text("Anyone?")]), "the model refuses"),
            ]:
                with pytest.raises(acp.RequestError, match=cause):
                    await request

    asyncio.run(run())
