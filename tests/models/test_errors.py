"""One classification of failures, whatever the wire format."""

import email.utils
import random
import time

import pytest

from longplay.core.errors import Failure, ModelError
from longplay.core.messages import Request, Sampling
from tests.support.formats import BY_FORMAT, HELLO, KEY, ask, provider, saying, url_for, using
from tests.support.runs import actions, folders
from tests.support.server import HANG_UP, Raw, error

pytestmark = pytest.mark.usefixtures("sealed")

QUOTA = "You exceeded your current quota, please check your plan and billing details."


def claude_code(status, code):
    return error(status, "No.", type="rate_limit_error", details={"error_code": code})


def google_quota(quota_id, message=QUOTA):
    details = [{"violations": [{"quotaId": quota_id}]}, {"retryDelay": "36s"}]
    return error(429, message, code=429, details=details)


def failed(code):
    return Raw(200, {"status": "failed", "output": [], "error": {"code": code, "message": "No."}})


TABLE = {
    Failure.RATE_LIMIT: [
        error(429, "Slow down."),
        claude_code(429, "ramp_limit_exceeded"),
        Raw(503, {"error": {"code": 503, "status": "RESOURCE_EXHAUSTED"}}),
        error(402, "Too much in flight.", {"Retry-After": "1"}),
        google_quota("GenerateRequestsPerMinute", f"{QUOTA} limit: 10"),
        Raw(429, {"message": "Too many tokens, please wait before trying again."}),
        error(200, "Slow down.", code=429),
        failed("rate_limit_exceeded"),
    ],
    Failure.PASSING: [
        HANG_UP,
        *(error(status, "Oops.") for status in (408, 409, 424, 500, 502, 503, 504, 529)),
        Raw(200, '{"choices": [{"mess'),
        Raw(200, "{}", {"Content-Length": 100, "Connection": "close"}),
        Raw(200, "<html>Log in to the network</html>"),
        Raw(200, "[" * 200 + "]" * 200),
        Raw(502, "<html>Bad gateway</html>"),
        error(200, "Upstream failed.", code=502),
        error(200, "Overloaded.", type="overloaded_error"),
        failed("server_error"),
        error(400, "Odd.", {"x-should-retry": "true"}),
    ],
    Failure.OUT_OF_MONEY: [
        error(429, QUOTA, type="insufficient_quota"),
        error(429, QUOTA, {"x-should-retry": "true"}, code="credit_balance_exhausted"),
        error(429, QUOTA, code="project_spend_limit_exceeded"),
        claude_code(429, "enforced_spend_limit_reached"),
        claude_code(429, "contract_spend_limit_reached"),
        error(400, "Your credit balance is too low to access the Anthropic API."),
        error(400, "You have reached your specified workspace API usage limits."),
        error(402, "Insufficient Balance"),
        error(200, "Insufficient credits.", code=402),
        google_quota("GenerateRequestsPerDayPerProjectPerModel"),
        google_quota("GenerateRequestsPerMinute", f"{QUOTA} limit: 0, model: gemini"),
    ],
    Failure.SET_UP: [
        *(error(status, "No.") for status in (400, 401, 403, 404, 422)),
        Raw(404, "<html>Not found</html>"),
        error(200, "No such model.", code="404"),
        error(200, "Bad field.", type="invalid_request_error"),
        error(503, "Gone for good.", {"x-should-retry": "false"}),
    ],
    Failure.CONTEXT_OVERFLOW: [
        Raw(413, "<html>Too large</html>"),
        error(400, "Too long.", code="context_length_exceeded"),
        failed("context_length_exceeded"),
        error(400, "Prompt is too long: 200001 tokens > 200000 maximum"),
        Raw(400, {"message": "Input is too long for requested model."}),
        error(400, "input length and `max_tokens` exceed context limit"),
        error(400, "The input token count exceeds the maximum number of tokens allowed"),
        Raw(400, {"message": "Too many input tokens. Max input tokens: 8192"}),
        Raw(400, {"error": "This model's maximum prompt length is 131072"}),
        error(400, "No.", code="input_too_large"),
        error(400, "This model's maximum context length is 4096 tokens."),
        error(400, "The prompt is longer than the maximum model length of 4096."),
        error(400, "request exceeds the available context size"),
    ],
    "blocked": [
        error(400, "No.", code="invalid_prompt"),
        error(400, "No.", code="content_policy_violation"),
        error(400, "No.", code="content_filter"),
        error(400, "No.", code="cyber_policy"),
        error(400, "No.", code="bio_policy"),
        failed("bio_policy"),
        error(400, "Output blocked by content filtering policy"),
        error(403, "Flagged.", metadata={"reasons": ["violence"], "flagged_input": "kill"}),
    ],
}


def outcomes(model, server, answers, request=HELLO):
    """The ModelError, or the reply, for each answer."""
    server.answer_in_turn(*answers)
    made = provider(model, base_url=url_for(model, server), api_key=KEY)

    async def attempts():
        found = []
        for _ in answers:
            try:
                found.append(await made.reply(request))
            except ModelError as raised:
                found.append(raised)
        return found

    return using(made, attempts)


@pytest.mark.parametrize("expected", TABLE)
@pytest.mark.parametrize("model", BY_FORMAT.values())
def test_the_table_of_errors(model, expected, server):
    answers = TABLE[expected]
    for answer, outcome in zip(answers, outcomes(model, server, answers), strict=True):
        found = outcome.failure if isinstance(outcome, ModelError) else outcome.stop
        assert found == expected, answer
    assert len(server.requests) == len(answers)


def test_every_form_of_delay(server):
    in_an_hour = email.utils.formatdate(time.time() + 3600, usegmt=True)
    cases = [
        ({"retry-after-ms": "1500", "Retry-After": "9"}, 1.5),
        ({"retry-after-ms": "soon", "Retry-After": "0.25"}, 0.25),
        ({"Retry-After": in_an_hour}, pytest.approx(3600, abs=300)),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        *(({"Retry-After": odd}, None) for odd in ("-1", "nan", "inf", "later", "")),
    ]
    answers = [error(429, "Wait.", headers) for headers, _ in cases] + [google_quota("PerMinute")]
    waits = [each.retry_after_s for each in outcomes("vllm/m", server, answers)]
    assert waits == [wait for _, wait in cases] + [36]


@pytest.mark.parametrize(
    ("model", "answer", "message"),
    [
        ("xai/m", error(401, "Wrong key."), "401: Wrong key. Give the key in XAI_API_KEY"),
        ("google/m", error(400, "API key not valid."), "not valid. Give the key in GOOGLE_API_KEY"),
        ("google/m", Raw(404, [{"error": {"message": "No m."}}]), "No m. Check the model's name"),
        ("bedrock/m", Raw(403, {"Message": "Denied"}), "403: Denied. Give a Bedrock key in"),
        ("openrouter/m", error(400, "Error", metadata={"raw": "No top_k"}), "Error: No top_k. Che"),
        ("vllm/m", error(400, "a\x1b[2J\nb"), r"400: a\x1b[2J\nb. Check"),
    ],
)
def test_a_refusal_gives_the_providers_words_and_a_mend(model, answer, message, server):
    (raised,) = outcomes(model, server, [answer])
    assert message in str(raised)


def test_a_limit_that_fills_the_context_is_a_bad_setting_and_no_lost_game(server):
    server.answer_in_turn(error(400, "This model's maximum context length is 8192 tokens."))
    with pytest.raises(ModelError, match="Lower --max-tokens") as raised:
        ask("vllm/m", server, Request(HELLO.messages, sampling=Sampling(max_tokens=8192)))
    assert raised.value.failure is Failure.SET_UP


@pytest.mark.slow
@pytest.mark.parametrize("wire_format", BY_FORMAT)
def test_80_episodes_finish_on_a_bad_day_and_no_fault_is_a_move(wire_format, play, server):
    faults = [
        saying(wire_format, None),
        Raw(200, "<html>Bad gateway</html>"),
        saying(wire_format, "right", usage=False),
        *[error(429, "Slow down.")] * 20,
    ]
    hundred = faults + [saying(wire_format, "right")] * (100 - len(faults))
    random.Random(0).shuffle(hundred)
    server.answer = lambda request: hundred[request.number % 100]
    (row,) = play(model=BY_FORMAT[wire_format], api_key=KEY, episodes=80).rows
    assert (row.episodes, row.unfinished, row.invalid_steps) == (80, 0, 0)
    assert [actions(folder) for folder in folders()] == [["right"] * 4] * 80
    assert len(server.requests) > 400
