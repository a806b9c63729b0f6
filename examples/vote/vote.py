import asyncio
from collections import Counter

from longplay import Decision, Message, Request, Strategy, StrategyOptions, read_action


class VoteOptions(StrategyOptions, frozen=True):
    voters: int = 3


class Vote(Strategy):
    """Asks several times, and plays the commonest answer."""

    name = "vote"
    Options = VoteOptions

    async def act(self, turn, ask):
        seen = turn.observation
        question = self.prompts.render("question", status=seen.status, text=seen.text)
        messages = [Message("system", turn.instructions), Message("user", question)]
        calls = [ask(Request(messages, reused_parts=[1])) for _ in range(self.options.voters)]
        votes = Counter(read_action(reply, turn) for reply in await asyncio.gather(*calls))
        return Decision(max(votes, key=votes.get), reasoning=f"Votes: {dict(votes)}")
