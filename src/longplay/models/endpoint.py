"""A JSON endpoint over HTTP. Its credentials go to the server and nowhere else."""

from __future__ import annotations

import base64
import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import msgspec

from longplay.core.errors import Failure, InputError, ModelError
from longplay.models.secrecy import hide, secrets_in

if TYPE_CHECKING:
    import aiohttp

MAX_REPLY_BYTES = 64_000_000
MAX_REPLY_DEPTH = 100
_CONNECT_TIMEOUT_S = 30
_KEEP_ALIVE_S = 60


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    # None if the server sent no JSON.
    json: Any
    text: str


class BaseUrl:
    """An address as a user wrote it, which may hold a login or a key."""

    def __init__(self, text: str) -> None:
        url = _read_url(text)
        host = url.netloc.rpartition("@")[2]
        self._url = url._replace(netloc=host, path=url.path.rstrip("/"), fragment="")
        self.shown = self._url._replace(query="").geturl()
        self.host = url.hostname or ""
        self.path = self._url.path
        self.headers: dict[str, str] = {}
        if url.username is not None:
            login = f"{unquote(url.username)}:{unquote(url.password or '')}"
            self.headers["authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        query = [value for name, value in parse_qsl(url.query) if "version" not in name.lower()]
        written = [field.partition("=")[2] for field in url.query.split("&") if "+" in field]
        self.secrets = [unquote(url.password or url.username or ""), *query, *written]

    def with_path(self, path: str) -> str:
        return self._url._replace(path=path).geturl()


class Endpoint:
    """Make it on the event loop. `url` is exactly what is sent, as a signature needs."""

    def __init__(self, base: BaseUrl, path: str, timeout_s: float) -> None:
        import aiohttp
        import yarl

        try:
            self._url = yarl.URL(base.with_path(path))
        except ValueError:
            raise _bad_url() from None
        self.url = str(self._url)
        self._base, self._timeout_s = base, timeout_s
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, socket_factory=_lasting_socket),
            timeout=aiohttp.ClientTimeout(total=timeout_s, sock_connect=_CONNECT_TIMEOUT_S),
            proxy=_proxy_for(urlsplit(self.url)),
        )

    async def close(self) -> None:
        await self._session.close()

    async def post(self, data: bytes, headers: Mapping[str, str]) -> Answer:
        """The server's answer, whatever its status. Raises ModelError if there is none."""
        import aiohttp

        secrets = [*self._base.secrets, *secrets_in(headers)]
        try:
            # A redirect could carry the key to another host.
            sending = self._session.post(
                self._url, data=data, headers=headers, allow_redirects=False
            )
            async with sending as response:
                return _answer(response, await self._read(response), secrets)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            failure, problem = Failure.UNREACHABLE, f"cannot be reached ({_cause(error)})"
        except TimeoutError:
            failure, problem = Failure.PASSING, f"gave no reply within {self._timeout_s:g} s"
        except aiohttp.ClientError as error:
            failure, problem = Failure.PASSING, f"broke off ({type(error).__name__})"
        raise ModelError(failure, f"{self._base.shown} {hide(problem, secrets)}")

    async def _read(self, response: aiohttp.ClientResponse) -> str:
        data = bytearray()
        async for chunk in response.content.iter_any():
            data += chunk
            if len(data) > MAX_REPLY_BYTES:
                problem = f"{self._base.shown} sent a reply of over {MAX_REPLY_BYTES:,} bytes"
                raise ModelError(Failure.PASSING, problem)
        return data.decode("utf-8-sig", errors="replace")


def _answer(response: aiohttp.ClientResponse, text: str, secrets: list[str]) -> Answer:
    try:
        json = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        json = None
    if json is None or _is_too_deep(json):
        return Answer(response.status, response.headers, None, hide(text, secrets))
    # After decoding, as JSON has many ways to spell a key.
    is_reply = response.status == 200 and isinstance(json, dict) and not json.get("error")
    json = hide(json, secrets, keep_plain_words=is_reply)
    return Answer(response.status, response.headers, json, msgspec.json.encode(json).decode())


def _is_too_deep(json: Any) -> bool:
    level: list[Any] = [[json]]
    for _ in range(MAX_REPLY_DEPTH):
        lists = [each.values() if isinstance(each, dict) else each for each in level]
        level = [inner for each in lists for inner in each if isinstance(inner, dict | list)]
        if not level:
            return False
    return True


def _read_url(base_url: str) -> SplitResult:
    try:
        url = urlsplit(base_url.strip())
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    except ValueError:
        pass
    raise _bad_url()


def _bad_url() -> InputError:
    # The address is not repeated, as it may hold a password.
    return InputError(
        "The base URL is not an HTTP address. Write it like http://localhost:8000/v1."
    )


def _lasting_socket(address: Any) -> socket.socket:
    """Routers forget a connection that is silent for minutes, as one is while a model thinks."""
    lasting = socket.socket(*address[:3])
    lasting.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if idle := getattr(socket, "TCP_KEEPIDLE", None) or getattr(socket, "TCP_KEEPALIVE", None):
        lasting.setsockopt(socket.IPPROTO_TCP, idle, _KEEP_ALIVE_S)
    return lasting


def _cause(error: Exception) -> str:
    cause = getattr(error, "os_error", None) or getattr(error, "certificate_error", None)
    if isinstance(cause, ConnectionError) and cause.errno:
        return os.strerror(cause.errno)
    return str(cause or "no connection in time")


def _proxy_for(url: SplitResult) -> str | None:
    """Looked up once: aiohttp's own `trust_env` would do it in a thread for every request."""
    import urllib.request

    host = url.hostname or ""
    if host in ("localhost", "::1", "0.0.0.0") or host.startswith("127."):
        return None
    return (
        None if urllib.request.proxy_bypass(host) else urllib.request.getproxies().get(url.scheme)
    )
