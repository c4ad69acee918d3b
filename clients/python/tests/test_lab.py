from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import pytest

import spoor


@pytest.fixture(params=["alone", "through a gateway"])
def either(request: pytest.FixtureRequest, lab: spoor.Lab) -> Iterator[spoor.Lab]:
    with nullcontext() if request.param == "alone" else lab.gateway():
        yield lab


def test_a_poor_answer_is_returned_and_a_fault_is_raised(either: spoor.Lab) -> None:
    turn = either.ask("Guess")
    assert (turn["ok"], turn["verdict"]) == (False, "unverified")
    with pytest.raises(spoor.SpoorError, match="told to fail") as raised:
        either.ask("Fail")
    assert raised.value.type == "model"
    with pytest.raises(spoor.SpoorError, match="the agents are: main"):
        either.ask("Where?", agent="nobody")


def test_options_mean_the_same_either_way(either: spoor.Lab) -> None:
    assert either.ask("--help", session="-s", max_steps=3, timeout=60, side=False)["verdict"] == "verified"
    assert either.ask("Where?", session="-s", tools=[], step=True)["stop"] == "step"
    assert [(call["executed"], call["error"]) for call in either.tool_events("-s")] == [(True, None), (False, "denied")]
    with pytest.raises(TypeError, match="unknown option 'tool'"):
        either.ask("Where?", tool=[])  # type: ignore[call-arg]


def test_an_attachment_goes_with_the_question(either: spoor.Lab) -> None:
    turn = either.ask("Where?", attachments=[{"name": "trace.txt", "text": "错误\n"}])
    assert (turn["question"], turn["attachments"]) == ("Where?", [{"name": "trace.txt", "bytes": 7}])


def test_an_option_of_none_is_left_out(either: spoor.Lab) -> None:
    assert either.ask("Where?", session=None)["session"] != "None"  # type: ignore[arg-type]


def test_an_edit_applies_at_once_and_a_broken_one_is_raised(either: spoor.Lab) -> None:
    either.configure(tools={"deny": ["devbench__read_file"]})
    with pytest.raises(spoor.SpoorError, match="deny"):
        either.configure(tools={"denny": []})
    assert either.ask("Where?", step=True)["calls"][0]["error"] == "denied"
    either.configure(tools=None)
    assert either.ask("Where?")["ok"]


def test_a_session_outlives_its_gateway_and_its_bundle_checks_out(lab: spoor.Lab) -> None:
    lab.setup(mcp=True)
    for _ in range(2):
        with lab.gateway() as gateway:
            lab.ask("Where?", session="a/..")
            calls, events = gateway.calls("a/.."), list(gateway.events("a/..", after=1))
            gateway.cancel("a/..")
    assert len(calls) == 2
    assert [event["seq"] for event in events] == list(range(2, len(events) + 2))
    assert lab.run("verify", str(lab.export("a/.."))).returncode == 0
    with pytest.raises(spoor.SpoorError, match="no answer from the gateway"):
        gateway.calls("a/..")


def test_a_configured_token_is_used_and_a_wrong_one_is_refused(lab: spoor.Lab) -> None:
    lab.configure(gateway={"auth": {"token": "a-token-of-our-own"}})
    with lab.gateway() as gateway:
        assert gateway.ask("Where?")["ok"]
        with pytest.raises(spoor.SpoorError) as raised:
            spoor.Client(gateway.url, "wrong").ask("Where?")
    assert (raised.value.status, raised.value.type) == (401, "unauthorized")


def test_a_lab_leaves_nothing_behind(lab: spoor.Lab, project: Path) -> None:
    with lab.gateway():
        lab.tool_events(lab.ask("Where?")["session"])
    lab.close()
    assert not lab.home.exists()
    assert [path.name for path in project.iterdir()] == ["config.py"]


def test_mistakes_are_named(lab: spoor.Lab) -> None:
    with pytest.raises(spoor.SpoorError, match="not a folder"):
        spoor.Lab("absent")
    with pytest.raises(spoor.SpoorError, match="set SPOOR"):
        spoor.Lab(binary="no-such-program")
    with pytest.raises(spoor.SpoorError, match="no session"):
        lab.tool_events("absent")
    (lab.home / "spoor.json").write_text("{ tools: ")
    with pytest.raises(spoor.SpoorError, match=r"did not start.*spoor\.json"), lab.gateway():
        pass


@pytest.mark.usefixtures("model")
def test_the_fixture_takes_its_root_from_the_mark(project: Path, pytester: pytest.Pytester) -> None:
    pytester.makepyfile(f"""
        import pytest

        @pytest.mark.spoor(root={str(project)!r}, model="ollama/scripted")
        def test_it(spoor_lab):
            assert spoor_lab.ask("Where?")["verdict"] == "verified"
    """)
    pytester.runpytest("-p", "spoor.pytest_plugin", "--strict-markers").assert_outcomes(passed=1)
