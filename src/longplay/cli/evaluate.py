from longplay.api import GO_ON
from longplay.cli import exits
from longplay.cli.programs import run_alone


def evaluate(*overrides: str) -> int:
    """Play as BALROG's eval.py does, and write its result folder.

    Args:
        overrides: BALROG's keys, such as agent.type=naive client.model_id=gpt-4o envs.names=nle.
    """
    from longplay.compat.evaluation import evaluation

    ended = evaluation.evaluate(overrides, exits.tell)
    print(ended.account, flush=True)
    for problem in ended.problems:
        exits.tell(problem)
    if ended.unfinished:
        exits.tell(GO_ON)
    return exits.UNFINISHED if ended.unfinished else exits.DONE


def main() -> None:
    run_alone("eval.py", evaluate)
