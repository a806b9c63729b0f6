from longplay import api
from longplay.cli import exits
from longplay.core.errors import InputError
from longplay.records.results import Origin


def report(
    *paths: str,
    json: bool = False,
    markdown: bool = False,
    latex: bool = False,
    by_task: bool = False,
) -> int:
    """Print the leaderboard of stored results: ours, BALROG's or BalatroLLM's.

    Args:
        paths: Folders to read, at any depth, or summary files. Default: runs.
        json: Print JSON instead of tables.
        markdown: Print the tables in Markdown.
        latex: Print the tables in LaTeX.
        by_task: Add the score of every task.
    """
    if json + markdown + latex > 1:
        raise InputError("Choose one of --json, --markdown and --latex.")
    results = api.report(*paths)
    tables = results.to_markdown if markdown else results.to_latex if latex else results.to_text
    print(results.to_json() if json else tables(by_task=by_task), flush=True)
    for problem in results.problems:
        exits.tell(problem)
    # Episodes that another tool left out cannot be finished here.
    is_unfinished = any(row.unfinished and row.origin == Origin.LONGPLAY for row in results.rows)
    return exits.UNFINISHED if is_unfinished or results.problems else exits.DONE
