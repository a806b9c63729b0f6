"""Episodes against llama.cpp's server, which speaks three of the wire formats."""

import pytest

import longplay
from tests.support.llama_server import MODEL, llama_server
from tests.support.runs import folders, only_folder, plugin, read

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sealed", "here")]

PROVIDERS = ["vllm", "openai-chat", "openai", "anthropic"]


@pytest.fixture(scope="module")
def url():
    with llama_server(context=256) as url:
        yield url


def play(provider, url, **settings):
    usual = {"game": plugin("Stroll"), "max_tokens": 4, "quiet": True, "workers": 0}
    return longplay.run(model=f"{provider}/{MODEL}", base_url=url, **usual | settings)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_episodes_are_played_to_their_end(provider, url):
    (row,) = play(provider, url, episodes=2, max_steps=3, concurrency=1, temperature=0).rows
    assert (row.episodes, row.unfinished, row.steps) == (2, 0, 6)
    for folder in folders():
        lines = read(folder, "responses.jsonl")
        bodies = [line["response"]["body"] for line in lines]
        assert not any("failed_attempts" in line for line in lines)
        assert all(body["choices"][0]["message"]["content"] for body in bodies)
        usages = [body["usage"] for body in bodies]
        assert all(0 < usage["completion_tokens"] <= 4 for usage in usages)
        # Each prompt is longer than the last, though most of it now comes from the cache.
        first, second, third = (usage["prompt_tokens"] for usage in usages)
        assert first < second < third
        assert first / 2 < usages[-1]["prompt_tokens_details"]["cached_tokens"] < third


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_real_overflow_finishes_the_episode(provider, url):
    assert play(provider, url, game="babaisai", task="env/goto_win", episodes=1).unfinished == 0
    assert read(only_folder(), "stats.json")["finish_reason"] == "context_overflow"
    assert "context size" in read(only_folder(), "responses.jsonl")[-1]["error"]["message"]
