"""A JSON endpoint over HTTP. Its credentials go to the server and nowhere else."""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import msgspec

from longplay.core.errors import Failure, InputError, ModelError

if TYPE_CHECKING:
    import aiohttp

MAX_REPLY_BYTES = 64_000_000
_CONNECT_TIMEOUT_S = 30
# Shorter keys, such as EMPTY, are placeholders; hiding those would mangle honest replies.
_SHORTEST_SECRET = 8
_HIDDEN = "[hidden]"


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    text: str

    def json(self) -> Any:
        try:
            return msgspec.json.decode(self.text)
        except (msgspec.DecodeError, RecursionError):
            return None


class Endpoint:
    def __init__(self, base_url: str, path: str, api_key: str | None, timeout_s: float) -> None:
        url = _read_url(base_url)
        host = url.netloc.rpartition("@")[2]
        base = url._replace(netloc=host, path=url.path.rstrip("/").removesuffix(path), fragment="")
        self.address = base._replace(query="").geturl()
        self._url = base._replace(path=base.path + path).geturl()
        self._timeout_s = timeout_s
        self._headers = {"Content-Type": "application/json"}
        scheme, credential = _credential(url, api_key)
        if credential:
            self._headers["Authorization"] = f"{scheme} {credential}"
        secrets = [credential, unquote(url.password or ""), *_query_secrets(url.query)]
        self._secrets = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
        self._session: aiohttp.ClientSession | None = None

    async def open(self) -> None:
        import aiohttp

        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=self._timeout_s, sock_connect=_CONNECT_TIMEOUT_S),
            headers=self._headers,
            proxy=_proxy_for(urlsplit(self._url)),
        )

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()

    async def post(self, body: Any) -> Answer:
        """The server's answer, whatever its status. Raises ModelError if there is none."""
        import aiohttp

        assert self._session is not None, "open() comes first"
        data = msgspec.json.encode(body)
        try:
            # A redirect could carry the key to another host.
            async with self._session.post(self._url, data=data, allow_redirects=False) as response:
                text = self._hide_secrets(await self._read(response))
                return Answer(response.status, response.headers, text)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            failure, problem = Failure.UNREACHABLE, f"cannot be reached ({_cause(error)})"
        except TimeoutError:
            failure, problem = Failure.PASSING, f"gave no reply within {self._timeout_s:g} s"
        except aiohttp.ClientError as error:
            failure, problem = Failure.PASSING, f"broke off ({type(error).__name__})"
        raise ModelError(failure, self._hide_secrets(f"{self.address} {problem}"))

    async def _read(self, response: aiohttp.ClientResponse) -> str:
        data = bytearray()
        async for chunk in response.content.iter_any():
            data += chunk
            if len(data) > MAX_REPLY_BYTES:
                problem = f"{self.address} sent a reply of over {MAX_REPLY_BYTES:,} bytes"
                raise ModelError(Failure.PASSING, problem)
        return data.decode("utf-8-sig", errors="replace")

    def _hide_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, _HIDDEN).replace(secret.replace("/", "\\/"), _HIDDEN)
        return text


def _read_url(base_url: str) -> SplitResult:
    try:
        url = urlsplit(base_url.strip())
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    except ValueError:
        pass
    # The address is not repeated, as it may hold a password.
    raise InputError("The base URL is not an HTTP address. Write it like http://localhost:8000/v1.")


def _credential(url: SplitResult, api_key: str | None) -> tuple[str, str]:
    key = (api_key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("The API key holds a line break or a non-ASCII character. Copy it again.")
    if url.username is None:
        return "Bearer", key
    if key:
        raise InputError("Both an API key and a user name in the base URL are given. Drop one.")
    login = f"{unquote(url.username)}:{unquote(url.password or '')}"
    return "Basic", base64.b64encode(login.encode()).decode()


def _query_secrets(query: str) -> list[str]:
    return [value for name, value in parse_qsl(query) if "version" not in name.lower()]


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
