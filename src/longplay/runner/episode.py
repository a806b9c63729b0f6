"""The episode loop. Given a folder that already holds part of the episode, it replays that part."""

import asyncio

from longplay.core.errors import Failure, ModelError
from longplay.core.game import Game, Step
from longplay.core.messages import Picture
from longplay.core.printable import printable
from longplay.core.strategy import Decision, Strategy, Turn
from longplay.records.config import Config
from longplay.records.lines import Outcome, StepLine, now_ms
from longplay.records.run_folder import RunFolder
from longplay.records.stats import FinishReason, Stats, Tally
from longplay.runner.asker import Asker
from longplay.runner.line import Line
from longplay.runner.progress import Progress
from longplay.runner.threads import in_thread

_LOGGED_CHARACTERS = 300


class Episode:
    def __init__(
        self,
        config: Config,
        game: Game,
        strategy: Strategy,
        folder: RunFolder,
        line: Line,
        progress: Progress,
    ) -> None:
        self._config, self._game, self._strategy = config, game, strategy
        self._folder, self._progress = folder, progress
        self._tally = Tally()
        self._ask = Asker(config, game, folder, line, self._tally, progress)

    async def play(self) -> Stats:
        """Any exception leaves the episode unfinished, and its record fit to go on from."""
        self._folder.begin()
        reason = await self._play_to_the_end()
        stats = self._tally.stats(reason, self._config.seed, self._game.details())
        self._folder.finish(stats)
        return stats

    async def _play_to_the_end(self) -> FinishReason:
        game, started_ms = self._game, now_ms()
        step = Step(await in_thread(lambda: game.reset(self._config.seed)))
        self._keep(0, None, step, started_ms)
        instructions = game.instructions
        sees_pictures = self._strategy.options.images > 0
        draws = sees_pictures or self._config.take_screenshots

        for number in range(1, min(game.max_steps, self._config.max_steps or game.max_steps) + 1):
            # A replay or a baseline never waits, and would keep the other episodes from running.
            await asyncio.sleep(0)
            frame = await in_thread(lambda: frame_of(game)) if draws else None
            picture, previous = frame if sees_pictures else None, step if number > 1 else None
            turn = Turn(number, instructions, step.observation, picture, game.actions, previous)
            decision = await self._decide(turn, frame)
            if decision is None:
                return "context_overflow"
            started_ms = now_ms()
            step = game.step(decision.action)
            self._keep(number, decision, step, started_ms)
            if step.ending is not None:
                return step.ending
        return "step_limit"

    async def _decide(self, turn: Turn, frame: Picture | None) -> Decision | None:
        """None if the request was too long for the model."""
        self._ask.begin_step(turn.number, frame)
        try:
            decision = await self._strategy.act(turn, self._ask)
        except ModelError as error:
            if error.failure is not Failure.CONTEXT_OVERFLOW:
                raise
            self._folder.log(str(error), "WARNING")
            return None
        finally:
            self._ask.end_step()
        if not (isinstance(decision, Decision) and isinstance(decision.action, str)):
            raise TypeError(f"act() must return a Decision with a text, not {decision!r:.100}")
        return decision

    def _keep(self, number: int, decision: Decision | None, step: Step, started_ms: int) -> None:
        outcome = Outcome.of(number, decision.action if decision else None, step, self._game)
        self._tally.add_step(outcome)
        line = StepLine.of_outcome(outcome, decision, self._ask.custom_id, started_ms)
        is_new = self._folder.keep_step(line)
        if decision is not None:
            self._progress.add_step(self._config.id, is_new)
            if is_new:
                self._folder.log(self._account_of(number, decision, step))

    def _account_of(self, number: int, decision: Decision, step: Step) -> str:
        reply = self._ask.reply
        said = "" if reply is None else f'reply "{printable(reply.text, _LOGGED_CHARACTERS)}", '
        verdict = "" if step.valid else ", invalid"
        instead = f', played "{step.fallback}"' if step.fallback else ""
        action = printable(decision.action, _LOGGED_CHARACTERS)
        return f'Step {number}: {said}action "{action}"{verdict}{instead}'


def frame_of(game: Game) -> Picture | None:
    image = game.render()
    return None if image is None else Picture.of(image)
