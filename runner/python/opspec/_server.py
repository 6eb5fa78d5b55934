"""A fork server that outlives a run, so that later runs do not import PyTorch again.

runner/lane/fork_server.h describes what it is sent.
"""

import atexit
import os
import resource
import socket
import struct
import subprocess
import sys
import tempfile
import threading

from opspec._binary import binary

_MOST_SERVERS = 3
_LONGEST_FOLDER = 70  # a socket's path has at most 107 bytes
_PASSING = ("PYTEST_CURRENT_TEST", "PWD", "OLDPWD")  # each worker gets these anew
_LIMITS = [getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_")]


class _Server:
    def __init__(self, variables: dict[str, str]) -> None:
        program, temporary = binary(), tempfile.gettempdir()
        is_short = len(os.fsencode(temporary)) <= _LONGEST_FOLDER
        # Only its owner may enter this folder. The server removes it as it ends.
        folder = tempfile.mkdtemp(prefix="opspec-", dir=temporary if is_short else "/tmp")
        self.address = os.path.join(folder, "server")
        self.input, theirs = socket.socketpair()
        with theirs, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as requests:
            requests.bind(self.address)
            self.process = subprocess.Popen(
                [program, "fork-server"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=variables,
                start_new_session=True,
            )
            body = b"".join(os.fsencode(f"{name}={value}\0") for name, value in variables.items())
            socket.send_fds(self.input, [struct.pack("q", len(body))], [requests.fileno()])
            self.input.sendall(body)

    def stop(self) -> None:
        self.input.close()
        self.process.wait()


_servers: dict[object, _Server] = {}  # the last used comes last
_lock = threading.Lock()


def _inherited(variables: dict[str, str]) -> object:
    """All that a process started now would get from this one, and a forked one would not."""
    searched = (variables.get(name) for name in ("PYTHONPATH", "LD_LIBRARY_PATH"))
    folders = [folder for path in searched if path for folder in path.split(os.pathsep)]
    with open("/proc/self/status", "rb") as status:
        state = [line for line in status if line.startswith((b"Umask", b"Uid", b"Gid"))]
    return (
        frozenset(item for item in variables.items() if item[0] not in _PASSING),
        tuple(map(os.path.abspath, folders)),
        tuple(map(resource.getrlimit, _LIMITS)),
        frozenset(os.sched_getaffinity(0)),
        tuple(state),
    )


def environment() -> dict[str, str]:
    """The variables with which `opspec run` forks its Python workers from this process's server."""
    # Two workers take turns, so the idle threads of one must not spin.
    variables = {"OMP_WAIT_POLICY": "passive", **os.environ, "OPSPEC_PYTHON": sys.executable}
    variables.pop("OPSPEC_SERVER", None)
    key = _inherited(variables)
    with _lock:
        server = _servers.pop(key, None)
        if server and (server.process.poll() is not None or not os.path.exists(server.address)):
            server.stop()
            server = None
        server = _servers[key] = server or _Server(variables)
        if len(_servers) > _MOST_SERVERS:
            _servers.pop(next(iter(_servers))).stop()
    return {**variables, "OPSPEC_SERVER": server.address}


@atexit.register
def _stop_all() -> None:
    while _servers:
        _servers.popitem()[1].stop()


def _disown_all() -> None:
    """A forked child must not keep its parent's servers alive."""
    global _lock
    _lock = threading.Lock()
    while _servers:
        server = _servers.popitem()[1]
        server.input.close()
        server.process.poll()  # which finds that it is no child of this one


os.register_at_fork(after_in_child=_disown_all)
