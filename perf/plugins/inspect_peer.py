"""The same work as the game `nothing`, in Inspect AI: URL, episodes, steps and a log folder."""

import sys

from inspect_ai import Task, eval  # noqa: A004
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver

url, episodes, steps, logs = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]


@solver
def play() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        for time in range(steps):
            state.messages.append(ChatMessageUser(content=f"{time:9} " * 120))
            output = await get_model().generate([state.messages[0], *state.messages[1:][-32:]])
            state.messages.append(output.message)
        return state

    return solve


samples = [Sample("Reply with one word. " * 50) for _ in range(episodes)]
model = get_model("openai-api/mock/mock", base_url=url, api_key="dummy")
task = Task(dataset=samples, solver=play())
(log,) = eval(task, model=model, max_connections=episodes, display="none", log_dir=logs)
sys.exit(log.status != "success")
