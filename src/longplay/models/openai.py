"""OpenAI's own API, in either of its formats."""

import re
from collections.abc import Mapping
from typing import Any

from longplay.core.chat import Json
from longplay.core.messages import Reply, Request
from longplay.models.remote import ALL_BUT_BUDGET, Remote
from longplay.models.sdk_headers import NO_KEY, headers_of
from longplay.models.wire import completions, openai_cache, responses, turns


class OpenAI(Remote):
    """OpenAI's models, through the Responses API."""

    name = "openai"
    requires = ("openai",)
    default_base_url = "https://api.openai.com/v1"
    base_url_variables = ("OPENAI_BASE_URL",)
    key_variables = ("OPENAI_API_KEY",)
    price_catalogue = "openai"
    sampling_settings = ALL_BUT_BUDGET

    def takes_from_protocol(self, sampling: Mapping[str, Any]) -> Mapping[str, Any]:
        taken = dict(super().takes_from_protocol(sampling))
        model = self.model_name
        if openai_cache.generation(model) >= (5, 0) or re.match(r"(ft:)?o\d|codex", model):
            taken.pop("temperature", None)  # refused while a model reasons
        return taken

    def connect(self) -> None:
        import openai

        with openai.OpenAI(api_key=NO_KEY, base_url=self.address) as client:
            self.headers = headers_of(client) | self.headers

    def path(self, base_path: str) -> str:
        return base_path.removesuffix(responses.PATH) + responses.PATH

    def body(self, request: Request) -> Json:
        request = openai_cache.with_breakpoints(self.model_name, request)
        return responses.body(self.model_name, request) | openai_cache.fields(request)

    def read(self, answer: Any) -> Reply | None:
        return responses.read(answer)


class OpenAIChat(OpenAI):
    """OpenAI's models, through Chat Completions."""

    name = "openai-chat"

    def path(self, base_path: str) -> str:
        return base_path.removesuffix(completions.PATH) + completions.PATH

    def body(self, request: Request) -> Json:
        request = openai_cache.with_breakpoints(self.model_name, request)
        sent = completions.body(self.model_name, request)
        completions.mark(sent, request, turns.breakpoints(request), openai_cache.MARKER)
        if "max_tokens" in sent:
            sent["max_completion_tokens"] = sent.pop("max_tokens")
        return sent | openai_cache.fields(request)

    def read(self, answer: Any) -> Reply | None:
        return completions.read(answer)
