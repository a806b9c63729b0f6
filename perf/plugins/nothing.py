from longplay import Game, Observation, Step


class Nothing(Game):
    """No game at all, with requests of 20 KB once the history is full."""

    name = "nothing"
    tasks = actions = ("up",)
    max_steps = 1_000_000

    def start(self, seed: int) -> Observation:
        self.time = 0
        return self.play("up").observation

    def play(self, action: str) -> Step:
        self.time += 1
        return Step(Observation(f"{self.time:9} " * 120))
