"""Ways to play any game that has been reset."""


def play_out(game, choose=lambda game: game.expert_action()):
    """The steps from here to the episode's end."""
    steps = [game.step(choose(game))]
    while not steps[-1].done:
        steps.append(game.step(choose(game)))
    return steps


def distance_after(game, *actions):
    for action in actions:
        assert not game.step(action).done
    return game.distance_to_win()


def bounds(game, *actions):
    distance = distance_after(game, *actions)
    return distance.at_least, distance.at_most
