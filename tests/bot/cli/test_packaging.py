"""Wheel availability, and the container's entry point."""

import asyncio
import os
import signal
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from tests.support.processes import wait_until

ROOT = Path(__file__).parents[3]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
PYTHON_VERSIONS = list(SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(30)))
PLATFORMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-pc-windows-msvc",
)


@pytest.mark.install
@pytest.mark.parametrize("python", PYTHON_VERSIONS)
def test_locked_dependencies_have_wheels_for_supported_pythons(python, tmp_path):
    uv = [os.environ.get("UV", "uv"), "--quiet"]
    locked = tmp_path / "requirements.txt"
    subprocess.run([*uv, "export", "--locked", "--all-extras", "--no-emit-project", "-o", locked], cwd=ROOT, check=True)

    for platform in PLATFORMS:
        target = ["--python-version", python, "--python-platform", platform, "--target", tmp_path / "nowhere"]
        subprocess.run([*uv, "pip", "sync", "--dry-run", "--only-binary=:all:", *target, locked], check=True)


@pytest.fixture
async def entry_point(tmp_path):
    """Return a function that starts the entry point with stubs of `warchest` and `sleep`, which write to `log`."""
    (tmp_path / "log").touch()

    async def start_entry_point(warchest, *arguments):
        for name, script in ("warchest", warchest), ("sleep", 'echo "sleep $1" >>log'):
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o700)
        env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        return await asyncio.create_subprocess_exec("sh", ROOT / "deploy/docker-entrypoint.sh", *arguments, env=env)

    return start_entry_point


@pytest.mark.parametrize(
    ("arguments", "script", "code", "log"),
    [
        ([], "exit 1", 1, "sleep 120\n"),
        ([], "kill -KILL $$", 137, "sleep 120\n"),
        ([], "exit 0", 0, ""),
        (["verify"], 'echo "$1" >>log; exit 1', 1, "verify\n"),
    ],
)
async def test_entry_point_delays_exit_only_after_bot_failure(entry_point, arguments, script, code, log):
    process = await entry_point(script, *arguments)

    assert await process.wait() == code
    assert Path("log").read_text() == log


async def test_entry_point_forwards_sigterm_and_waits_for_bot(entry_point):
    bot = (
        "trap '/bin/sleep 0.1; echo stopped >>log; exit 0' TERM; echo started >>log; while :; do /bin/sleep 0.05; done"
    )
    process = await entry_point(bot)
    await wait_until(lambda: Path("log").read_text())

    process.send_signal(signal.SIGTERM)

    assert await process.wait() == 0
    assert Path("log").read_text() == "started\nstopped\n"
