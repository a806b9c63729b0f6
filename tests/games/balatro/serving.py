"""A server of our own on a free port, which a test can make misbehave."""

import contextlib
import http.client
import json
import threading

from longplay.games.balatro.bot.server import Server


class Bot(Server):
    def __init__(self, files):
        super().__init__("127.0.0.1", 0, files)
        self.port = self.server_address[1]
        self.methods = []
        self.released = threading.Event()
        # Given the method and a function that plays it, returns the reply.
        self.meddle = lambda method, play: play()

    def answer(self, body):
        with contextlib.suppress(ValueError, RecursionError, AttributeError):
            self.methods.append(json.loads(body).get("method"))
        return self.meddle(
            self.methods[-1] if self.methods else None, lambda: Server.answer(self, body)
        )

    def go_silent(self):
        self.released.wait()
        return {}

    def post(self, body, path="/", verb="POST", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=20)
        with contextlib.closing(connection):
            connection.request(verb, path, body, headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read())

    def call(self, method, **params):
        """The result, or the error's name."""
        request = {"jsonrpc": "2.0", "method": method, "params": params, "id": 7}
        status, reply = self.post(json.dumps(request))
        assert (status, reply["jsonrpc"], reply["id"]) == (200, "2.0", 7)
        return reply["result"] if "result" in reply else reply["error"]["data"]["name"]


@contextlib.contextmanager
def bot_serving(files=None):
    with Bot(files) as bot:
        threading.Thread(target=bot.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield bot
        finally:
            bot.released.set()
            bot.shutdown()
