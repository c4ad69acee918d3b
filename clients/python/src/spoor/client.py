"""The gateway's HTTP interface."""

import http.client
import json
from collections.abc import Iterator
from typing import Any, Unpack, cast
from urllib.parse import quote, urlsplit

from .shapes import Call, Event, SpoorError, Turn, TurnOptions, check_options, unless_failed

_FIELDS = {"max_steps": "maxSteps", "timeout": "timeoutSeconds"}


class Client:
    """A running gateway. It uses no proxy and follows no redirect, so the token goes to `url` alone."""

    def __init__(self, url: str, token: str) -> None:
        self.url, self.token = url.rstrip("/"), token
        self._address = urlsplit(self.url)
        if self._address.scheme not in ("http", "https") or not self._address.hostname:
            raise ValueError(f"{url!r} is not a URL such as http://127.0.0.1:18780")

    def ask(self, question: str, **options: Unpack[TurnOptions]) -> Turn:
        """Runs one turn and its children, and returns it whatever its verdict."""
        check_options(options)
        body = {_FIELDS.get(name, name): value for name, value in options.items()}
        return unless_failed(self.request("POST", "/v1/turns", {"message": question, "waitForChildren": True, **body}))

    def calls(self, session: str) -> list[Call]:
        """Returns every call that a session attempted."""
        return cast(list[Call], self.request("GET", _path(session) + "/calls"))

    def events(self, session: str, after: int = 0) -> Iterator[Event]:
        """Yields the events that a session has so far, after the one with that number."""
        while True:
            page = self.request("GET", f"{_path(session)}/events?after={after}")
            yield from page["events"]
            if not page["hasMore"]:
                return
            after = page["events"][-1]["seq"]

    def cancel(self, session: str) -> None:
        """Stops the turns that are running or waiting on a session."""
        self.request("POST", _path(session) + "/cancel")

    def request(self, method: str, path: str, body: object = None) -> Any:
        """Sends JSON to any route and returns its JSON. A status other than 200 raises SpoorError."""
        secure = self._address.scheme == "https"
        connection = (http.client.HTTPSConnection if secure else http.client.HTTPConnection)(self._address.netloc)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        try:
            connection.request(method, self._address.path + path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            text = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise SpoorError(f"no answer from the gateway at {self.url}: {error}. Is it running?") from error
        finally:
            connection.close()
        try:
            document = json.loads(text)
            if response.status == 200:
                return document
            message, kind = document["error"]["message"], document["error"]["type"]
        except (ValueError, KeyError, TypeError):
            message, kind = f"{self.url}{path} did not answer with Spoor's JSON (status {response.status})", "error"
        raise SpoorError(message, kind, response.status)


def _path(session: str) -> str:
    # Dots are escaped too, or a key of .. would be taken for a step up.
    return "/v1/sessions/" + quote(session, safe="").replace(".", "%2E")
