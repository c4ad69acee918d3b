"""The example of docs/python.md."""

import os

import pytest

import spoor


@pytest.mark.usefixtures("project", "model")
def test_the_example_works_as_written() -> None:
    # fmt: off
    lab = spoor.Lab(root="my-project")   # a scratch home; model= is optional
    lab.setup(mcp=True)                  # devbench on stdio; a research agent with read_file and list_files only
    with lab.gateway():
        turn = lab.ask("逾時秒數寫在哪一行？")       # returns the turn, whatever its verdict
        calls = lab.tool_events(turn["session"])    # from the exported trajectory: name, success, ...
    assert "devbench__read_file" in {c["name"] for c in calls if c["success"]}
    # fmt: on
    assert (turn["agent"], turn["verdict"]) == ("research", "verified")


@pytest.mark.skipif(os.environ.get("SPOOR_LIVE") != "1", reason="needs SPOOR_LIVE=1, and a trained model in Ollama")
@pytest.mark.usefixtures("project")
def test_the_example_works_on_a_trained_model() -> None:
    with spoor.Lab(root="my-project", model=os.environ.get("SPOOR_LIVE_MODEL")) as lab:
        lab.setup(mcp=True)
        with lab.gateway():
            turn = lab.ask("逾時秒數寫在哪一行？")
            calls = lab.tool_events(turn["session"])
    print(turn["model"], turn["verdict"], turn["answer"])
    assert "devbench__read_file" in {c["name"] for c in calls if c["success"]}
