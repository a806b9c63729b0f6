"""The old dialect's `constants`, from the engine. A strategy may not import a game, so has a copy.

To write that anew: python -m tests.strategies.folders.constants
"""

import json
from pathlib import Path

from longplay.games.balatro import engine
from longplay.strategies import folders

FILE = Path(folders.__file__).with_name("constants.json")


def from_the_engine():
    run = engine.new_run("AAAAAAA", "RED", "WHITE")
    return {
        "jokers": {key: each.text for key, each in engine.JOKERS.items()},
        "consumables": {key: each.text for key, each in engine.CONSUMABLES.items()},
        "vouchers": {key: each.text for key, each in engine.VOUCHERS.items()},
        "tags": {
            key: each.describe(run).partition(" (Now")[0] for key, each in engine.TAGS.items()
        },
        "editions": {f"e_{key}": text for key, text in engine.EDITIONS.items()},
        "enhancements": {f"m_{key}": text for key, text in engine.ENHANCEMENTS.items()},
        "seals": {key.title(): text for key, text in engine.SEALS.items()},
    }


if __name__ == "__main__":
    FILE.write_text(json.dumps(from_the_engine(), indent=2) + "\n")
