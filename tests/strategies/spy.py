"""A model that tells what it was asked, and what it meant to play."""

import msgspec

from longplay.models.baseline import Baseline
from tests.strategies import cases


class Spy(Baseline):
    """Plays as the baseline of the same name."""

    name = "spy"

    async def reply(self, request):
        def answer_for(action):
            cases.CALLS.append((request, action))
            return request.answer_for(action)

        return await super().reply(msgspec.structs.replace(request, answer_for=answer_for))
