import random

from longplay import Game, GameOptions, Observation, Step


class GuessOptions(GameOptions, frozen=True):
    # Say whether the number is higher or lower.
    hints: bool = True


class Guess(Game):
    """Find a hidden number in a few guesses."""

    name = "guess"
    tasks = expert_tasks = ("15", "63")
    Options = GuessOptions
    protocols = {"classic": {"hints": False}}
    episodes = 5
    typical_steps = 4

    def __init__(self, task, options, prompts):
        super().__init__(task, options, prompts)
        self.actions = [str(number) for number in range(1, int(task) + 1)]
        self.max_steps = int(task).bit_length()

    def start(self, seed):
        self.number = random.Random(seed).randint(1, int(self.task))
        return Observation("Make your first guess.")

    def play(self, action):
        guess = int(action)
        if guess == self.number:
            self.progress = 1.0
            return Step(Observation("That is it."), reward=1.0, ending="won")
        hint = "higher" if self.number > guess else "lower"
        return Step(Observation(f"It is {hint}." if self.options.hints else "Wrong."))

    def expert_action(self):
        return str(self.number)
