"""The `ask` that a strategy is given: each call is answered from the record, or added to it."""

import asyncio
import weakref

import msgspec

from longplay.core import chat
from longplay.core.errors import Failure, ModelError
from longplay.core.game import Game
from longplay.core.messages import Choices, Picture, Reply, Request, Sampling
from longplay.records import paths
from longplay.records.config import Config, digest
from longplay.records.json_files import DamagedError
from longplay.records.lines import Problem, RequestLine, ResponseLine, now_ms
from longplay.records.run_folder import RunFolder
from longplay.records.stats import Tally
from longplay.runner.line import Line
from longplay.runner.progress import Progress


class Asker:
    def __init__(
        self,
        config: Config,
        game: Game,
        folder: RunFolder,
        line: Line,
        tally: Tally,
        progress: Progress,
    ) -> None:
        self._game, self._folder, self._line = game, folder, line
        self._tally, self._progress = tally, progress
        self._sampling = Sampling(**config.model_settings.options)
        # Not from the episode's id: a baseline must play alike whatever the step limit or prompts.
        self._seed = int(digest([config.game, config.task, config.seed, config.repeat])[:12], 16)
        # One call at a time, so that the record's order never depends on the server's speed.
        self._turn_to_ask = asyncio.Lock()
        self._requests = self._attachments = 0
        self._stored: weakref.WeakKeyDictionary[Picture, str] = weakref.WeakKeyDictionary()
        self._failure: BaseException | None = None
        self.begin_step(0, None)

    def begin_step(self, number: int, frame: Picture | None) -> None:
        self._step, self._frame = number, frame
        # Of the step's last request.
        self.custom_id: str | None = None
        self.reply: Reply | None = None

    def end_step(self) -> None:
        """Raises what went wrong even if the strategy caught it: a failure is never play."""
        if self._failure is not None:
            raise self._failure
        if self._turn_to_ask.locked():
            raise RuntimeError("the strategy decided while one of its requests was unanswered")
        self._store_frame(None)

    async def __call__(self, request: Request) -> Reply:
        async with self._turn_to_ask:
            if self._failure is not None:
                raise self._failure
            try:
                response = await self._response_to(request)
                if response.error is None:
                    return self._reply_in(response)
            except BaseException as error:
                self._failure = error
                raise
            # The one error that is recorded as an answer. A strategy may catch it and ask for less.
            raise ModelError(Failure.CONTEXT_OVERFLOW, response.error.message)

    async def _response_to(self, request: Request) -> ResponseLine:
        self._requests += 1
        self.custom_id = custom_id = paths.request_id(self._requests)
        self._store_frame(self._requests)
        seed = self._seed << 32 | self._requests
        choices = Choices(self._game.legal_actions, self._game.expert_action, seed)
        request = msgspec.structs.replace(
            request, conversation=f"{self._seed:x}", sampling=self._sampling, choices=choices
        )
        body = chat.request_body(self._line.model.model_name, request, self._path_of)
        response = self._folder.keep_request(RequestLine(custom_id=custom_id, body=body))
        if response is None:
            response = await self._ask_model(custom_id, request)
            self._folder.keep_response(response)
        return response

    async def _ask_model(self, custom_id: str, request: Request) -> ResponseLine:
        attempts: list[Problem] = []
        sent_ms = now_ms()

        def on_retry(error: ModelError, wait_s: float) -> None:
            nonlocal sent_ms
            attempts.append(Problem.of(error))
            sent_ms = now_ms() + int(wait_s * 1000)
            self._folder.log(f"{custom_id}: {error}; trying again in {wait_s:.1f} s", "WARNING")
            self._progress.add_retry(error)

        try:
            reply = await self._line.reply(request, on_retry)
        except ModelError as error:
            if error.failure is not Failure.CONTEXT_OVERFLOW:
                raise
            return ResponseLine.of_error(custom_id, sent_ms, error, tuple(attempts))
        self._progress.add_reply(reply)
        return ResponseLine.of_reply(custom_id, sent_ms, reply, tuple(attempts))

    def _reply_in(self, response: ResponseLine) -> Reply:
        # Read back from the record even when new, so that play and replay cannot differ.
        reply = chat.read_reply(response.response.body)
        if reply is None:
            raise DamagedError(f"the response to {response.custom_id} holds no reply")
        self._tally.add_reply(reply, response.time_ms)
        if response.raw is not None:
            reply = msgspec.structs.replace(reply, raw=response.raw)
        self.reply = reply
        return reply

    def _store_frame(self, first_request: int | None) -> None:
        if self._frame is not None:
            self._store(self._frame, paths.frame_path(self._step, first_request))
            self._frame = None

    def _path_of(self, picture: Picture) -> str:
        if picture not in self._stored:
            self._attachments += 1
            self._store(picture, paths.attachment_path(self._requests, self._attachments))
        return self._stored[picture]

    def _store(self, picture: Picture, path: str) -> None:
        self._folder.keep_picture(path, picture.png)
        self._stored[picture] = path
