import signal

import pytest

from harness import BINARY, Opspec


def pytest_configure():
    """Under `nohup` or `&` these are ignored, and so they would be in the programs that the tests
    send them to. A handler that does nothing is not inherited."""
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def plugin_cache(tmp_path_factory):
    """One for all tests, so that a plug-in is compiled once, and never in the user's own."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def opspec(tmp_path, plugin_cache):
    if not BINARY.exists():
        pytest.fail(f"{BINARY} does not exist: run ./dev build, or set OPSPEC")
    return Opspec(tmp_path, plugin_cache)
