import http.server
import threading
from types import SimpleNamespace

import pytest

from longplay.games.minihack import boxoban

# Each boulder is one push from its fountain. The second level is the first one's mirror image.
ROWS = ["#" * 10, "#@$.     #", *["# $.     #"] * 3, *["#        #"] * 4, "#" * 10]
LEVELS = ["\n".join(ROWS), "\n".join(row[::-1] for row in ROWS)]


@pytest.fixture(autouse=True)
def mirror(monkeypatch, tmp_path):
    """A loopback server in place of the public set's host, which no test may reach."""
    state = SimpleNamespace(files={}, requests=[])

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            if self.path not in state.files:
                self.send_error(404)
                return
            self.send_response(200)
            self.end_headers()
            self.wfile.write(state.files[self.path])

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        monkeypatch.setenv("LONGPLAY_BOXOBAN_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("LONGPLAY_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.delenv("LONGPLAY_BOXOBAN", raising=False)
        yield state
        server.shutdown()


@pytest.fixture
def own_levels(mirror, monkeypatch):
    """The text of a file of our own levels, which passes for hard/001.txt and is on the mirror."""
    levels = LEVELS * 500
    checksum = boxoban.checksum(level.encode() for level in levels)
    monkeypatch.setitem(boxoban.known_checksums(), "hard/001.txt", checksum)
    text = "".join(f"; {number}\n{level}\n\n" for number, level in enumerate(levels)).encode()
    mirror.files["/hard/001.txt"] = text
    return text
