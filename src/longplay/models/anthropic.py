"""Anthropic's own API."""

from collections.abc import Mapping
from typing import Any

from longplay.core.chat import Json
from longplay.core.errors import InputError
from longplay.core.messages import Reply, Request
from longplay.models.remote import Login, Remote
from longplay.models.sdk_headers import NO_KEY, headers_of
from longplay.models.wire import claude


class Anthropic(Remote):
    """Claude, through Anthropic's Messages API."""

    name = "anthropic"
    requires = ("anthropic",)
    default_base_url = "https://api.anthropic.com"
    base_url_variables = ("ANTHROPIC_BASE_URL",)
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    price_catalogue = "anthropic"

    def takes_from_protocol(self, sampling: Mapping[str, Any]) -> Mapping[str, Any]:
        return claude.takes_from_protocol(sampling)

    def connect(self) -> Login | None:
        import anthropic

        # Given no key, the SDK looks for a profile or a workload's identity. Given no address,
        # it takes the profile's.
        address = self.connection.base_url and _root(self.address or "")
        client = anthropic.Anthropic(api_key=NO_KEY if self.has_key else None, base_url=address)
        if not address and str(client.base_url).rstrip("/") != self.default_base_url:
            raise InputError("Your Anthropic profile has its own address. Give it in --base-url.")
        found = headers_of(client) | {"anthropic-version": claude.API_VERSION}
        self.headers = found | self.headers
        return None if client.credentials is None or self.has_key else _Token(client)

    def path(self, base_path: str) -> str:
        return f"{_root(base_path)}/v1/messages"

    def body(self, request: Request) -> Json:
        return {"model": self.model_name} | claude.body(request)

    def read(self, answer: Any) -> Reply | None:
        return claude.read(answer)


def _root(address: str) -> str:
    return address.removesuffix("/v1/messages").removesuffix("/v1")


class _Token(Login):
    def __init__(self, client: Any) -> None:
        from anthropic.lib.credentials import AccessTokenAuth, TokenCache

        self._client = client  # closes the credentials when it is dropped
        self._cache = TokenCache(client.credentials)
        self._auth = AccessTokenAuth(self._cache)

    def sign(self, url: str, headers: Mapping[str, str], data: bytes) -> Mapping[str, str]:
        import httpx2

        signed = next(self._auth.sync_auth_flow(httpx2.Request("POST", url, headers=headers)))
        names = ("authorization", "anthropic-beta")
        return {name: signed.headers[name] for name in names if name in signed.headers}

    def forget(self) -> None:
        self._cache.invalidate()
