"""Python workers inherit slow imports, and must not be able to tell."""

import json
import os
import signal
import subprocess
import sys
import textwrap

import pytest

from cli.test_processes import processes_in, wait_until
from harness import BINARY, HANG_SECONDS, ROOT

SPEC = "{op: relu, matrix: {n: [3, 4, 5]}, inputs: {x: {shape: [$n]}}}"
PASS, CRASH = ("pass", None), ("error", "crash")

# It stands in for one of the libraries that servers import, which take seconds.
LIBRARY = """
import os
with open(os.environ["IMPORT_LOG"], "a") as log:
    log.write(__name__ + " ")
MODE, THREADS = os.environ.get("MODE"), os.environ.get("OMP_NUM_THREADS")
os.environ["SET_BY_LIBRARY"] = "yes"
"""
TELLS = """
def relu(x, report):
    report["kernel"] = str({})
    return x.clip(0)
"""


@pytest.fixture
def imported(opspec):
    """Installs the libraries, and gives a function that lists their imports so far."""
    for name in "triton/__init__.py", "triton/language.py", "jax.py":
        opspec.write(f"site/{name}", LIBRARY)
    log = opspec.folder / "imports"
    log.touch()
    opspec.env |= {"PYTHONPATH": str(opspec.folder / "site"), "IMPORT_LOG": str(log)}
    opspec.env.pop("OMP_NUM_THREADS", None)
    return lambda: log.read_text().split()


def write_plugin(opspec, name, start, telling="''"):
    return opspec.write(f"{name}.py", f"import os, sys\n{start}\n{TELLS.format(telling)}")


def told(opspec, start, telling, *flags, name="mine"):
    plugin = write_plugin(opspec, name, start, telling)
    outcome = opspec.run_spec(SPEC, "--plugin", plugin, "--impl", plugin[:-3], "-j", 1, *flags)
    assert outcome.verdicts == [PASS] * 3, outcome.output
    return outcome.results[0]["kernel"]


@pytest.fixture
def lend(opspec):
    """Gives a function that starts a program with a lasting server, for the runs to use."""
    owners = []

    def start():
        code = "import json, opspec._server as s; print(json.dumps(s.environment()), flush=True)"
        code += "; import sys; sys.stdin.read()"
        path = f"import sys; sys.path.insert(0, {str(ROOT / 'runner/python')!r}); "
        owner = subprocess.Popen(
            [sys.executable, "-c", path + code],
            env=opspec.env | {"OPSPEC": str(BINARY)},
            cwd=opspec.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        owners.append(owner)
        opspec.env = json.loads(owner.stdout.readline())
        return owner

    yield start
    for owner in owners:
        owner.communicate(timeout=HANG_SECONDS)


def test_one_import_serves_all_plugins_lanes_and_crashes(opspec, imported):
    start = "import triton.language"
    flags = ["--plugin", write_plugin(opspec, "good", start), "--impl", "good"]
    flags += ["--plugin", write_plugin(opspec, "bad", start, "os.abort()"), "--impl", "bad"]
    outcome = opspec.run_spec(SPEC, *flags, "-j", 2)
    assert sorted(outcome.verdicts) == [CRASH] * 3 + [PASS] * 3
    assert imported() == ["triton", "triton.language"]
    assert not processes_in(opspec.folder)


# All have one name, so each is first offered the imports of the one before it.
SEQUELS = [
    ("import triton", "triton.MODE", "None"),
    ("os.environ['MODE'] = 'a'; import triton", "triton.MODE", "a"),
    ("os.environ['MODE'] = 'b'; from triton import MODE", "MODE", "b"),
    ("import triton; os.environ['MODE'] = 'c'", "triton.MODE", "None"),
    ("import triton; os.environ['MODE'] = 'd'; import jax", "triton.MODE or jax.MODE", "d"),
    ("import triton; import jax", "triton.MODE or jax.MODE", "None"),
    ("import triton.language", "triton.language.MODE", "None"),
    ("import triton; os.environ['MODE'] = 'e'; from triton import language", "language.MODE", "e"),
    ("import triton", "hasattr(triton, 'language')", "False"),
    ("before = os.getenv('SET_BY_LIBRARY'); import triton", "before", "None"),
    ("import triton", "os.getenv('SET_BY_LIBRARY')", "yes"),
    ("import importlib.util as u; u.find_spec('triton')", "'triton' in sys.modules", "False"),
    ("os.environ['OMP_NUM_THREADS'] = '7'; import triton", "triton.THREADS", "7"),
    ("os.environ['MODE'] = str(os.getpid()); import jax", "jax.MODE == str(os.getpid())", "True"),
]


def test_a_plugin_sees_what_it_would_have_imported_itself(opspec, imported, lend):
    lend()
    for start, telling, expected in SEQUELS:
        assert told(opspec, start, telling) == expected, start


def test_a_library_loads_with_the_threads_of_its_worker(opspec, imported):
    assert told(opspec, "import triton", "triton.THREADS", "--set", "threads=5") == "5"


@pytest.mark.parametrize("name", ["triton", "colorsys", "selectors"])
def test_a_module_beside_the_plugin_comes_before_an_inherited_one(opspec, imported, lend, name):
    opspec.write("site/triton/__init__.py", "import colorsys")
    lend()
    told(opspec, "import triton", "''")
    opspec.write(f"{name}.py", "WHOSE = 'mine'")
    assert told(opspec, f"import triton, {name}", f"{name}.WHOSE") == "mine"


@pytest.mark.parametrize(
    "state",
    [
        "threading.Thread(target=time.sleep, args=[600], daemon=True).start()",
        "kept = open(__file__)",
    ],
)
def test_a_library_with_a_thread_or_a_file_is_imported_by_each_worker(opspec, imported, state):
    opspec.write("site/jax.py", f"import os, threading, time\nPROCESS = os.getpid()\n{state}")
    assert told(opspec, "import triton, jax", "jax.PROCESS == os.getpid()") == "True"
    assert imported() == ["triton"]


def test_so_is_one_that_follows_a_native_library(opspec, imported):
    opspec.write("site/jax.py", "import os\nPROCESS = os.getpid()")
    start = "import ctypes; ctypes.CDLL('libm.so.6', os.RTLD_GLOBAL); import jax"
    assert told(opspec, start, "jax.PROCESS == os.getpid()") == "True"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("print('last words'); import os; os.abort()", "SIGABRT (Aborted) while loading"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_broken_library_is_reported(opspec, imported, source, words):
    opspec.write("site/jax.py", source)
    outcome = opspec.run_spec(SPEC, "--plugin", write_plugin(opspec, "mine", "import jax"))
    assert outcome.code == 2
    assert words in outcome.stderr


def test_workers_draw_different_random_numbers(opspec, imported, lend):
    opspec.write("site/jax.py", "from numpy.random import random")
    lend()
    assert told(opspec, "import jax", "jax.random()") != told(opspec, "import jax", "jax.random()")


def test_a_lone_lane_goes_on_with_the_worker_that_read_the_plugin(opspec):
    told(opspec, "open('starts', 'a').write('.')", "''")
    assert (opspec.folder / "starts").read_text() == "."


def test_a_lane_that_is_killed_costs_one_result(opspec):
    source = """
        import os, pathlib, time
        def relu(x):
            if len(x) == 4:
                pathlib.Path("hanging").touch()
                time.sleep(600)
            return x.clip(0)
    """
    flags = ("--plugin", opspec.write("mine.py", source), "--impl", "mine", "-j", 1, "--json", "-")
    with opspec.start("run", opspec.write("spec.yaml", SPEC), *flags) as process:
        wait_until((opspec.folder / "hanging").exists)
        others = set(processes_in(opspec.folder)) - {process.pid}
        [lane] = [other for other in others if os.path.samefile(f"/proc/{other}/exe", BINARY)]
        os.kill(lane, signal.SIGKILL)
        report = json.loads(process.communicate(timeout=HANG_SECONDS)[0])
    assert [result["reason"] for result in report["results"]] == [None, "internal", None]
    assert not processes_in(opspec.folder)


def test_plugins_load_side_by_side(opspec):
    start = "import time\nopen(__name__, 'w')\nwhile not os.path.exists({!r}): time.sleep(0.01)"
    flags = ["--plugin", write_plugin(opspec, "one", start.format("two"))]
    flags += ["--plugin", write_plugin(opspec, "two", start.format("one"))]
    assert opspec.run_spec(SPEC, *flags, "--impl", "one", "--impl", "two").code == 0


HANGS = """
    import os, subprocess, time, triton
    def relu(x):
        subprocess.Popen(["sleep", "600"])
        open("hanging", "w")
        time.sleep(600)
"""


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("command", ["run", "shrink"])
@pytest.mark.parametrize("hangs_in", ["kernel", "import"])
def test_nothing_outlives_a_run_that_is_ended(opspec, imported, number, command, hangs_in):
    if hangs_in == "import":
        opspec.write(
            "site/triton/__init__.py", "import time; open('hanging', 'w'); time.sleep(600)"
        )
    spec = opspec.write("spec.yaml", "{op: relu, timeout: 600, inputs: {x: {shape: [3]}}}")
    flags = ("--plugin", opspec.write("mine.py", HANGS))
    with opspec.start(command, f"{spec}::relu@mine", *flags) as process:
        wait_until((opspec.folder / "hanging").exists)
        process.send_signal(number)
        try:
            process.communicate(timeout=HANG_SECONDS)
        finally:
            process.kill()
    wait_until(lambda: not processes_in(opspec.folder))


def test_a_lasting_server_gives_each_run_its_own_folder_and_variables(opspec, imported, lend):
    lend()
    for name in "first", "second":
        opspec.folder = opspec.folder / name
        opspec.env["PYTEST_CURRENT_TEST"] = name
        telling = "os.path.basename(os.getcwd()) + os.environ['PYTEST_CURRENT_TEST']"
        assert told(opspec, "import triton", telling) == name + name
    assert imported() == ["triton"]
    opspec.env["MODE"] = "new"
    assert told(opspec, "import triton", "triton.MODE") == "new"
    opspec.env["PYTHONOPTIMIZE"] = "1"
    assert told(opspec, "import triton", "sys.flags.optimize") == "1"


def test_a_lasting_server_is_private_and_dies_with_its_owner(opspec, imported, lend):
    owner = lend()
    folder = os.path.dirname(opspec.env["OPSPEC_SERVER"])
    told(opspec, "import triton", "''")
    assert os.stat(folder).st_mode & 0o077 == 0
    owner.kill()
    wait_until(lambda: not processes_in(opspec.folder))
    assert not os.path.exists(folder)
    assert told(opspec, "import triton", "triton.MODE") == "None"


def test_the_package_keeps_a_server_for_each_environment(opspec):
    script = """
        import os
        from opspec._server import environment
        first = environment()["OPSPEC_SERVER"]
        os.environ["PYTEST_CURRENT_TEST"] = "another"
        assert environment()["OPSPEC_SERVER"] == first
        os.environ["MODE"] = "new"
        assert environment()["OPSPEC_SERVER"] != first
        del os.environ["MODE"]
        assert environment()["OPSPEC_SERVER"] == first
    """
    env = opspec.env | {"PYTHONPATH": str(ROOT / "runner/python"), "OPSPEC": str(BINARY)}
    command = [sys.executable, "-Werror", "-c", textwrap.dedent(script)]
    subprocess.run(command, env=env, cwd=opspec.folder, check=True)
    assert not processes_in(opspec.folder)
