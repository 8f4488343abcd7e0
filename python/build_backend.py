"""Builds wheels and source packages for pip, with the standard library alone.

A wheel holds the Python package, and inside it the installed tree as `_prefix`.
SAGITTA_CONFIGURE has further arguments for configure.
"""

import base64
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Optional

ROOT = Path(__file__).resolve().parents[1]
VERSION = re.findall(r"AC_INIT\(.*?\[([\d.]+)\]", (ROOT / "configure.ac").read_text())[0]
NAME = f"sagitta-{VERSION}"
TAG = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
METADATA = f"""Metadata-Version: 2.1
Name: sagitta
Version: {VERSION}
Summary: Charged-particle tracking on GPUs and CPUs
License: MPL-2.0
Requires-Python: >=3.9
Requires-Dist: numpy
Requires-Dist: pandas
Provides-Extra: files
Requires-Dist: pyarrow; extra == "files"
Requires-Dist: uproot; extra == "files"
Description-Content-Type: text/markdown

{(ROOT / "README.md").read_text(encoding="utf-8")}"""
INFO = {
    "METADATA": METADATA,
    "WHEEL": "Wheel-Version: 1.0\nGenerator: sagitta\nRoot-Is-Purelib: false\n"
    f"Tag: {TAG}\n",
    "entry_points.txt": "[console_scripts]\nsagitta = sagitta.__main__:main\n",
    "LICENSE": (ROOT / "LICENSE").read_text(encoding="utf-8"),
}
SOURCES = """CHANGELOG.md LICENSE Makefile.am README.md abi bootstrap config configure.ac
    core detectors docs examples m4 mk plugins pyproject.toml python share tests
    tools""".split()
# What autoreconf makes. A tarball of `make dist` has it, and needs no Autotools.
GENERATED = ["aclocal.m4", "build-aux", "configure", "Makefile.in"]
# What a build in the source tree leaves among the sources.
BUILT = shutil.ignore_patterns(
    *""".deps .libs .dirstamp __pycache__ .mypy_cache .ipynb_checkpoints *.o *.lo *.la
    *.so *.log *.trs *.pc backends.mk plugin.mk""".split()
)
NEEDS = (
    "On Debian, the build needs: apt-get install gcc make autoconf automake libtool "
    "pkgconf libyaml-dev libjson-c-dev zlib1g-dev libdeflate-dev"
)

Settings = Optional[dict[str, object]]


def _copy_sources(to: Path) -> None:
    """The build leaves the user's folder as it is, and minds no build in there."""
    to.mkdir()
    is_generated = not (ROOT / ".git").exists() and (ROOT / "configure").exists()
    for name in SOURCES + (GENERATED if is_generated else []):
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, to / name, symlinks=True, ignore=BUILT)
        else:
            shutil.copy2(ROOT / name, to / name)
    shutil.rmtree(to / "core/share", ignore_errors=True)


def _run(folder: Path, *command: str) -> None:
    try:
        subprocess.run(command, cwd=folder, check=True)
    except (OSError, subprocess.CalledProcessError) as reason:
        raise SystemExit(f"{reason}\n{NEEDS}") from None


def _install(work: Path) -> Path:
    """The tree can be moved. With the prefix /usr, libtool adds no path to it."""
    source = work / "source"
    _copy_sources(source)
    if not (source / "configure").exists():
        _run(source, "autoreconf", "--install")
    # As deep as distcheck builds, so that both find the same objects in ccache.
    build = source / "build" / "wheel"
    build.mkdir(parents=True)
    flags = shlex.split(os.environ.get("SAGITTA_CONFIGURE", ""))
    _run(build, "../../configure", *flags, "--prefix=/usr", "--libdir=/usr/lib")
    jobs = [] if "MAKEFLAGS" in os.environ else [f"-j{len(os.sched_getaffinity(0))}"]
    _run(build, "make", "-s", *jobs, "install-strip", f"DESTDIR={work}")
    return work / "usr"


def _contents(prefix: Path) -> Iterator[tuple[str, bytes, int]]:
    """Names, bytes and modes. A wheel has no links, so the library is there once."""
    package = prefix / "lib/python3/site-packages"
    for file in sorted(prefix.rglob("*")):
        if not file.is_file() or re.search(r"\.la$|\.so\.\d+\.", file.name):
            continue
        data = file.read_bytes()
        if file.name == "libsagitta.so":
            data = f"INPUT(libsagitta.so{file.resolve().suffixes[1]})\n".encode()
        name = (
            file.relative_to(package)
            if package in file.parents
            else "sagitta/_prefix" / file.relative_to(prefix)
        )
        yield str(name), data, file.stat().st_mode
    for title, text in INFO.items():
        yield f"{NAME}.dist-info/{title}", text.encode(), 0o100644


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    """Lets pip find what is missing before the build."""
    folder = Path(metadata_directory, f"{NAME}.dist-info")
    folder.mkdir()
    for title, text in INFO.items():
        (folder / title).write_text(text, encoding="utf-8")
    return folder.name


def build_wheel(
    wheel_directory: str,
    config_settings: Settings = None,
    metadata_directory: Optional[str] = None,
) -> str:
    with tempfile.TemporaryDirectory(prefix="sagitta-") as work:
        files = list(_contents(_install(Path(work))))
    record = ""
    for name, data, _ in files:
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
        record += f"{name},sha256={digest.decode()},{len(data)}\n"
    name = f"{NAME}.dist-info/RECORD"
    files.append((name, f"{record}{name},,\n".encode(), 0o100644))
    wheel = Path(wheel_directory, f"{NAME}-{TAG}.whl")
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data, mode in files:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = mode << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    package = Path(sdist_directory, f"{NAME}.tar.gz")
    package.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="sagitta-") as work:
        source = Path(work, NAME)
        _copy_sources(source)
        (source / "PKG-INFO").write_text(METADATA, encoding="utf-8")
        with tarfile.open(package, "w:gz", format=tarfile.PAX_FORMAT) as archive:
            archive.add(source, NAME)
    return package.name
