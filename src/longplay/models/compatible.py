"""Servers that speak OpenAI's Chat Completions."""

from typing import Any, ClassVar

from longplay.core import chat
from longplay.core.errors import Failure, InputError, ModelError
from longplay.core.messages import Reply, Request
from longplay.core.model import Connection, Model
from longplay.core.printable import printable
from longplay.models import failures
from longplay.models.endpoint import Answer, Endpoint


class Compatible(Model):
    """Any OpenAI-compatible server, at --base-url."""

    name = "compatible"
    default_base_url: ClassVar[str | None] = None
    # Not OPENAI_API_KEY: that key must not go to whatever address a user names.
    key_variables = ("COMPATIBLE_API_KEY",)

    def __init__(self, model_name: str, connection: Connection) -> None:
        super().__init__(model_name, connection)
        base_url = connection.base_url or self.default_base_url
        if base_url is None:
            raise InputError(f"{self.name}/{model_name} needs the server's address in --base-url.")
        self._endpoint = Endpoint(
            base_url, "/chat/completions", connection.api_key, connection.timeout_s
        )
        self.address = self._endpoint.address

    async def open(self) -> None:
        await self._endpoint.open()

    async def close(self) -> None:
        await self._endpoint.close()

    async def reply(self, request: Request) -> Reply:
        sent = chat.request_body(self.model_name, request, lambda picture: picture.data_url)
        answer = await self._endpoint.post(sent)
        body = answer.json()
        if (
            answer.status == 200
            and not chat.dig(body, "error")
            and (reply := chat.read_reply(body))
        ):
            return reply
        if failures.is_blocked(answer.status, chat.dig(body, "error", "code")):
            return Reply("", stop="blocked", raw=body)
        raise self._error(answer, body)

    def _error(self, answer: Answer, body: Any) -> ModelError:
        # Gateways put the upstream's status inside a 200.
        inner_status = chat.dig(body, "error", "code")
        status = (
            inner_status if answer.status == 200 and type(inner_status) is int else answer.status
        )
        wait_s = failures.retry_after_s(answer.headers)
        failure = failures.classify(status, answer.text, wait_s)
        what = "sent no answer" if status == 200 else f"answered {status}"
        message = f"{self.address} {what}: {_explanation(body) or printable(answer.text, 300)}"
        if failure is Failure.SET_UP:
            message = f"{message.rstrip('. :')}. {self._mend(status)}"
        return ModelError(failure, message, status=status, retry_after_s=wait_s)

    def _mend(self, status: int) -> str:
        if status in (401, 403):
            return f"Give the key in {self.key_variables[0]} or --api-key."
        if status in (404, 405) or status < 400:
            return "Check the model's name, and --base-url, which usually ends in /v1."
        return "Check the model's name and settings."


class Vllm(Compatible):
    """A vLLM server, at --base-url or http://localhost:8000/v1."""

    name = "vllm"
    default_base_url = "http://localhost:8000/v1"
    key_variables = ("VLLM_API_KEY",)


def _explanation(body: Any) -> str:
    places = (("error", "message"), ("error",), ("message",), ("detail",))
    found = (chat.dig(body, *place) for place in places)
    return printable(next((words for words in found if isinstance(words, str)), ""), 600)
