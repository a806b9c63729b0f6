import os
import socket

import pytest

_CREDENTIALS = ("OPENAI", "ANTHROPIC", "AWS", "GOOGLE", "GEMINI", "CLOUD", "GCLOUD", "GCE_")


@pytest.fixture
def sealed(monkeypatch, tmp_path):
    """No credential of this machine can be found, and nothing but loopback can be reached."""
    for name in list(os.environ):
        if name.startswith(_CREDENTIALS) or name.upper().endswith(("_API_KEY", "_PROXY")):
            monkeypatch.delenv(name)
    nowhere = str(tmp_path / "nowhere")
    variables = {
        "HOME": nowhere,
        "XDG_CONFIG_HOME": nowhere,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_REGION": "us-west-2",
        # With this set, google-auth looks nowhere else.
        "GOOGLE_APPLICATION_CREDENTIALS": nowhere,
        "NO_GCE_CHECK": "true",
        "GOOGLE_CLOUD_PROJECT": "my-project",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    strays = []

    def guarded(function, host_of):
        def call(*arguments, **options):
            if host_of(arguments) != "127.0.0.1":
                strays.append(host_of(arguments))
                raise OSError("tests reach only loopback")
            return function(*arguments, **options)

        return call

    monkeypatch.setattr(socket, "getaddrinfo", guarded(socket.getaddrinfo, lambda a: a[0]))
    monkeypatch.setattr(socket.socket, "connect", guarded(socket.socket.connect, lambda a: a[1][0]))
    yield
    assert not strays
