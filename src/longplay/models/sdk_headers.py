"""What a client of OpenAI's or Anthropic's SDK would say about who is asking."""

from typing import Any

# Keeps a client from looking for a key, which the runner has done.
NO_KEY = "no-key"
# These describe the client, and we carry the request ourselves.
_OF_THE_CLIENT = ("x-stainless", "user-agent", "accept")


def headers_of(client: Any) -> dict[str, str]:
    """The organisation, the project, the API's version, and headers set in the environment."""
    headers = {name.lower(): value for name, value in client.default_headers.items()}
    return {
        name: value
        for name, value in headers.items()
        if isinstance(value, str)
        and value != f"Bearer {NO_KEY}"
        and not name.startswith(_OF_THE_CLIENT)
    }
