"""What the tests share: TAP output, the command, back ends and files.

A test file marks functions with @test and ends with main(). A function with a
`backend` argument runs once per back end. Each runs in an empty folder.

SAGITTA                the command (default: sagitta on the PATH)
SAGITTA_DATA           reference data (default: ../shared beside the checkout)
SAGITTA_TEST_BACKENDS  back ends to test, which must then work (default: all,
                       skipping those that cannot run)
SAGITTA_TEST_WRAPPER   a command to put before sagitta, such as compute-sanitizer
SAGITTA_TEST_SANITIZED set if the build has a sanitizer
"""
import csv
import functools
import gzip
import importlib
import inspect
import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CONFIG = ROOT / "config"
SAGITTA = os.path.abspath(shutil.which(os.environ.get("SAGITTA", "sagitta")) or "sagitta")
DATA = Path(os.environ.get("SAGITTA_DATA", ROOT.parent / "shared")).resolve()
DEMANDED = os.environ.get("SAGITTA_TEST_BACKENDS", "").replace(",", " ").split()
WRAPPER = shlex.split(os.environ.get("SAGITTA_TEST_WRAPPER", ""))
SANITIZED = bool(os.environ.get("SAGITTA_TEST_SANITIZED"))
BACKENDS = DEMANDED or ["cpu", "cuda", "hip", "sycl"]

_tests = []


class Skip(Exception):
    pass


def test(function):
    _tests.append(function)
    return function


def data(name):
    """A path in the reference data. Only CI insists on having it."""
    path = DATA / name
    if not path.exists():
        assert not os.environ.get("CI"), f"no reference data at {path}"
        raise Skip(f"no reference data at {path}")
    return path


def with_module(name):
    """A Python module that only CI insists on having."""
    try:
        return importlib.import_module(name)
    except ImportError:
        assert not os.environ.get("CI"), f"no Python module {name}"
        raise Skip(f"no Python module {name}") from None


def _limit():
    resource.setrlimit(resource.RLIMIT_CPU, (2, 2))
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def sagitta(*arguments, status=0, env=None, limits=False):
    """Runs the command and checks its exit status. `limits` caps its memory and time."""
    command = [*WRAPPER, SAGITTA, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace",
                          timeout=900, env={**os.environ, **(env or {})},
                          preexec_fn=_limit if limits and not SANITIZED else None)
    assert done.returncode == status, (
        f"{shlex.join(command)}\nexited with {done.returncode}, not {status}\n"
        f"{done.stdout}{done.stderr}")
    return done


def run(workflow, *arguments, backend="cpu", output="out", settings=None, **options):
    """Runs a workflow into an emptied folder; `settings` become --set."""
    shutil.rmtree(output, ignore_errors=True)
    sets = [x for key, value in (settings or {}).items() for x in ("--set", f"{key}={value}")]
    return sagitta("run", workflow, "--backend", backend, "--output", output,
                   *sets, *arguments, **options)


def expect(text, *parts):
    for part in parts:
        assert part in text, f"expected {part!r} in:\n{text}"


def read_csv(path):
    """The rows of a plain or gzip file, as dicts of text."""
    opener = gzip.open if str(path).endswith(".gz") else open
    with opener(path, "rt", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path, header, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))


def result(collection, event=0, output="out"):
    return read_csv(f"{output}/event{event:09d}-{collection}.csv")


def contents(folder):
    """The bytes of each event file in a folder."""
    files = {path.name: path.read_bytes() for path in sorted(Path(folder).glob("event*"))}
    assert files, f"no event files in {folder}"
    return files


@functools.lru_cache(maxsize=None)
def _devices():
    return subprocess.run([SAGITTA, "devices"], capture_output=True, text=True, check=True).stdout


def require(backend):
    """Skips the test unless the back end can run or was demanded."""
    if backend in DEMANDED or backend == "cpu":
        return
    lines = [line for line in _devices().splitlines() if line.startswith(backend)]
    if not any("unavailable" not in line for line in lines):
        raise Skip(" ".join(lines[0].split()) if lines else f"no {backend} back end")


def _cases():
    for function in _tests:
        name = function.__name__.replace("_", " ")
        if "backend" in inspect.signature(function).parameters:
            yield from ((f"{name} [{backend}]", function, (backend,)) for backend in BACKENDS)
        else:
            yield name, function, ()


def main():
    """Runs the tests whose names hold every command-line word."""
    cases = [case for case in _cases() if all(word in case[0] for word in sys.argv[1:])]
    print(f"1..{len(cases)}", flush=True)
    failed = False
    for number, (name, function, backends) in enumerate(cases, 1):
        with tempfile.TemporaryDirectory(prefix="sagitta-") as folder:
            os.chdir(folder)
            try:
                for backend in backends:
                    require(backend)
                function(*backends)
                print(f"ok {number} - {name}", flush=True)
            except Skip as reason:
                print(f"ok {number} - {name} # SKIP {reason}", flush=True)
            except Exception:
                failed = True
                print(f"not ok {number} - {name}")
                for line in traceback.format_exc().splitlines():
                    print("# " + line, flush=True)
            os.chdir("/")
    sys.exit(failed)
