"""Real `warchest` processes, each pointed at a loopback Discord."""

import asyncio
import os
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support.loopback import TOKEN

WARCHEST_EXECUTABLE = str(Path(sys.executable).with_name("warchest"))
_SITE_DIRECTORY = Path(__file__).with_name("loopback_site")
SETTING_NAMES = ("DISCORD_TOKEN", "DATABASE_URL", "BACKUP_DIR", "SHARD_COUNT", "SHARD_IDS", "LOG_LEVEL")


class ProcessResult(NamedTuple):
    exit_code: int
    output: str


class RunningProcess:
    def __init__(self, process, log_path):
        self.process, self.log_path = process, log_path

    @property
    def output(self):
        return self.log_path.read_text()

    async def wait(self):
        return ProcessResult(await asyncio.wait_for(self.process.wait(), 300), self.output)

    async def stop(self):
        self.process.terminate()
        return await self.wait()

    async def kill(self):
        if self.process.returncode is None:
            self.process.kill()
        return await self.wait()


class Host:
    def __init__(self, discord, directory, database, program=(WARCHEST_EXECUTABLE,)):
        self.discord, self.directory, self.program = discord, directory, program
        self.env = {name: value for name, value in os.environ.items() if name not in SETTING_NAMES} | {
            "PYTHONPATH": str(_SITE_DIRECTORY),
            "LOOPBACK_DISCORD_PORT": str(discord.port),
            "XDG_DATA_HOME": str(directory / "data"),
            "DISCORD_TOKEN": TOKEN,
            "DATABASE_URL": database,
        }
        self._processes = []

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for running in self._processes:
            await running.kill()

    async def spawn_process(self, *arguments, stdin=asyncio.subprocess.DEVNULL, **env):
        log_path = self.directory / f"process-{len(self._processes)}.log"
        with log_path.open("wb") as output:
            process = await asyncio.create_subprocess_exec(
                *self.program, *map(str, arguments), cwd=self.directory, env=self.env | env,
                stdin=stdin, stdout=output, stderr=output,
            )  # fmt: skip
        self._processes.append(running := RunningProcess(process, log_path))
        return running

    async def run(self, *arguments, **env):
        return await (await self.spawn_process(*arguments, **env)).wait()

    async def start_bot(self, **env):
        """Start the bot, and wait until it has connected to the gateway."""
        existing_sockets = set(self.discord.sockets)
        running = await self.spawn_process(**env)
        await wait_until(lambda: set(self.discord.sockets) - existing_sockets or running.process.returncode is not None)
        assert running.process.returncode is None, running.output
        return running


async def wait_until(condition, timeout_seconds=60, interval_seconds=0.01):
    async with asyncio.timeout(timeout_seconds):
        while not condition():
            await asyncio.sleep(interval_seconds)
