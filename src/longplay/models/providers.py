"""The table of providers that need only an address and a key, with what each does differently.

Those that log in through an SDK have a module each: openai, anthropic, bedrock and vertex.
"""

import re
from typing import Any
from urllib.parse import quote

import msgspec

from longplay.core.chat import Json
from longplay.core.messages import Reply, Request, Sampling
from longplay.models.compatible import Compatible
from longplay.models.remote import ALL_BUT_BUDGET, Remote
from longplay.models.wire import claude, completions, gemini, responses, turns
from longplay.models.wire.fields import given


class Google(Remote):
    """Gemini, through Google's Gemini API."""

    name = "google"
    default_base_url = "https://generativelanguage.googleapis.com"
    base_url_variables = ("GOOGLE_GEMINI_BASE_URL",)
    key_variables = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    price_catalogue = "google"

    def key_headers(self) -> dict[str, str]:
        return {"x-goog-api-key": self.key}

    def path(self, base_path: str) -> str:
        version = "" if re.search(r"/v1(alpha|beta)?$", base_path) else "/v1"
        model = self.model_name if "/" in self.model_name else f"models/{self.model_name}"
        return f"{base_path}{version}/{quote(model)}:generateContent"

    def body(self, request: Request) -> Json:
        return gemini.body(self.model_name, request)

    def read(self, answer: Any) -> Reply | None:
        return gemini.read(answer)


class Xai(Remote):
    """Grok, through xAI's Responses API."""

    name = "xai"
    default_base_url = "https://api.x.ai/v1"
    key_variables = ("XAI_API_KEY",)
    price_catalogue = "x-ai"
    sampling_settings = ALL_BUT_BUDGET

    def path(self, base_path: str) -> str:
        return base_path.removesuffix(responses.PATH) + responses.PATH

    def body(self, request: Request) -> Json:
        unmarked = msgspec.structs.replace(request, reused_parts=())  # its cache is automatic
        key = given(prompt_cache_key=request.conversation or None)
        return responses.body(self.model_name, unmarked) | key

    def read(self, answer: Any) -> Reply | None:
        return responses.read(answer)


class OpenRouter(Compatible):
    """Any model on OpenRouter, as openrouter/MAKER/NAME."""

    name = "openrouter"
    default_base_url = "https://openrouter.ai/api/v1"
    key_variables = ("OPENROUTER_API_KEY",)
    price_catalogue = "openrouter"
    reports_cost = True
    sampling_settings = Sampling.__struct_fields__

    def request_headers(self, request: Request) -> dict[str, str]:
        # Keeps an episode with one upstream host, and so with its cache.
        return {"x-session-id": request.conversation} if request.conversation else {}

    def body(self, request: Request) -> Json:
        sent = super().body(request)
        if self.model_name.lstrip("~").startswith("anthropic/"):
            completions.mark(sent, request, turns.breakpoints(request), claude.MARKER)
        reasoning = given(effort=sent.pop("reasoning_effort", None))
        if (budget := request.sampling.thinking_budget) is not None:
            reasoning |= {"max_tokens": budget} if budget > 0 else {"enabled": budget == -1}
        return sent | given(reasoning=reasoning)


class DeepSeek(Compatible):
    """DeepSeek's own API."""

    name = "deepseek"
    default_base_url = "https://api.deepseek.com"
    key_variables = ("DEEPSEEK_API_KEY",)
    price_catalogue = "deepseek"

    def body(self, request: Request) -> Json:
        sent = super().body(request)
        if sent.get("reasoning_effort") == "none":
            del sent["reasoning_effort"]
            return sent | {"thinking": {"type": "disabled"}}
        # With tools it refuses a past turn that lacks this field.
        for message in sent["messages"] if request.tools else ():
            if message["role"] == "assistant":
                message.setdefault("reasoning_content", "")
        return sent


class Nvidia(Compatible):
    """NVIDIA's hosted models, or a NIM server at --base-url."""

    name = "nvidia"
    default_base_url = "https://integrate.api.nvidia.com/v1"
    key_variables = ("NVIDIA_API_KEY",)


class Vllm(Compatible):
    """A vLLM server, at --base-url or http://localhost:8000/v1."""

    name = "vllm"
    default_base_url = "http://localhost:8000/v1"
    key_variables = ("VLLM_API_KEY",)
    needs_key = False
    sampling_settings = Sampling.__struct_fields__

    def body(self, request: Request) -> Json:
        budget = given(thinking_token_budget=request.sampling.thinking_budget)
        return super().body(request) | budget


class Ollama(Compatible):
    """An Ollama server, at --base-url or http://localhost:11434/v1."""

    name = "ollama"
    default_base_url = "http://localhost:11434/v1"
    key_variables = ("OLLAMA_API_KEY",)
    needs_key = False

    def path(self, base_path: str) -> str:
        # Ollama's own documents give its address without /v1.
        return super().path(base_path or "/v1")
