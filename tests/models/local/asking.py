import asyncio

from longplay.core.messages import Choices, Message, Request, Sampling
from longplay.core.model import Connection
from longplay.core.registry import PROVIDERS

ACTIONS = ["turn left", "turn right", "go forward", "pick up", "drop", "toggle"]


def named(name):
    return PROVIDERS.find("local").cls(str(name), Connection())


def opened(name):
    model = named(name)
    asyncio.run(model.open())
    return model


def request_for(text, actions=ACTIONS, temperature=None, seed=0, **more):
    choices = Choices(lambda: actions, lambda: actions[0], seed)
    return Request([Message("user", text)], sampling=Sampling(temperature), choices=choices, **more)


def ask(model, *arguments, **keywords):
    return asyncio.run(model.reply(request_for(*arguments, **keywords)))


def scores(model, text, actions=ACTIONS):
    return ask(model, text, actions).raw["log_likelihoods"]
