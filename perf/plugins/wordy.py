from longplay import Game, Observation, Step


class Wordy(Game):
    """Goes on for 10,000 steps, with as much text as NetHack has."""

    name = "wordy"
    tasks = ("only",)
    actions = ("on",)
    max_steps = 10_000

    def start(self, seed):
        self.time = 0
        return self.observe()

    def play(self, action):
        self.time += 1
        self.progress = self.time // 100 / 100
        return Step(self.observe())

    def observe(self):
        return Observation(f"time {self.time}\n" + "a wall far to the north\n" * 25, "item\n" * 250)
