"""The gateway, as other people's libraries see it."""

import asyncio

import httpx2
import mcp
import openai
import openapi_spec_validator
import pytest
from mcp.client.streamable_http import streamable_http_client
from openai.types.chat import ChatCompletionMessageParam

import spoor


def asking(question: str) -> list[ChatCompletionMessageParam]:
    return [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]


def test_openai_lists_asks_and_streams(gateway: spoor.Client) -> None:
    with openai.OpenAI(base_url=gateway.url + "/v1", api_key=gateway.token) as client:
        assert [model.id for model in client.models.list()] == [client.models.retrieve("spoor/main").id]

        reply = client.chat.completions.create(model="spoor/main", messages=asking("Where?"), temperature=0, user="a")
        assert "TIMEOUT_SECONDS" in (reply.choices[0].message.content or "")
        assert (reply.model_extra or {})["spoor"]["verdict"] == "verified"
        assert reply.usage
        assert reply.usage.total_tokens == 210

        with client.chat.completions.stream(model="spoor/main", messages=asking("Guess")) as stream:
            text = stream.get_final_completion().choices[0].message.content or ""
        assert text.startswith("It is probably thirty.")
        assert text.endswith("Verdict: unverified.")


def test_openai_responses_go_on_and_stream(gateway: spoor.Client) -> None:
    with openai.OpenAI(base_url=gateway.url + "/v1", api_key=gateway.token) as client:
        first = client.responses.create(model="spoor/main", input="Where?", instructions="Be brief.")
        assert "TIMEOUT_SECONDS" in first.output_text
        turn = (first.model_extra or {})["spoor"]
        assert turn["verdict"] == "verified"

        with client.responses.stream(model="spoor/main", input="Guess", previous_response_id=first.id) as stream:
            second = stream.get_final_response()
        assert second.output_text.endswith("Verdict: observed.")
        assert (second.model_extra or {})["spoor"]["session"] == turn["session"]


def test_openai_raises_its_own_errors_and_does_not_ask_again(gateway: spoor.Client) -> None:
    with openai.OpenAI(base_url=gateway.url + "/v1", api_key=gateway.token) as client:
        with pytest.raises(openai.AuthenticationError):
            client.with_options(api_key="wrong").models.list()
        with pytest.raises(openai.NotFoundError, match="spoor/AGENT"):
            client.chat.completions.create(model="gpt", messages=asking("Where?"))
        with pytest.raises(openai.InternalServerError, match="told to fail"):
            client.chat.completions.create(model="spoor/main", messages=asking("Fail"))
    assert gateway.request("GET", "/v1/sessions")["count"] == 1


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_mcp_lists_and_calls_what_policy_allows(lab: spoor.Lab, gateway: spoor.Client, mode: str) -> None:
    lab.setup(mcp=True)

    async def use() -> None:
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {gateway.token}"}, timeout=60) as http,
            mcp.Client(streamable_http_client(gateway.url + "/mcp", http_client=http), mode=mode) as client,
        ):
            names = [tool.name for tool in (await client.list_tools()).tools]
            assert names == ["devbench__list_files", "devbench__read_file"]
            assert "TIMEOUT_SECONDS" in str(await client.call_tool("devbench__read_file", {"path": "config.py"}))
            assert (await client.call_tool("devbench__search_code", {"query": "timeout"})).is_error

    asyncio.run(use())
    (session,) = gateway.request("GET", "/v1/sessions")["sessions"]
    assert [call.get("error") for call in gateway.calls(session["key"])] == [None, "denied"]


def test_the_description_is_valid_openapi(gateway: spoor.Client) -> None:
    document = gateway.request("GET", "/openapi.json")
    assert list(openapi_spec_validator.OpenAPIV31SpecValidator(document).iter_errors()) == []
