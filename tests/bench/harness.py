"""Bot process management, and latency measurement from gateway event to reply."""

import asyncio
import itertools
import shutil
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

import psutil

from bot.cli.backup_directory import DAILY, BackupDirectory
from bot.storage.database_url import DatabaseUrl
from tests.bench.databases import generate_database
from tests.support.loopback import FakeDiscord
from tests.support.processes import WARCHEST_EXECUTABLE, Host, RunningProcess


@dataclass
class Bot:
    discord: FakeDiscord
    host: Host
    running: RunningProcess | None = None

    @property
    def resident_megabytes(self):
        return psutil.Process(self.running.process.pid).memory_info().rss / 1e6

    async def wait_until_idle(self):
        """Wait until the bot has used almost no CPU for longer than the outbox's redraw delay."""
        process = psutil.Process(self.running.process.pid)
        while True:
            start_seconds = process.cpu_times().user
            await asyncio.sleep(1.2)
            if process.cpu_times().user - start_seconds < 0.03:
                return

    async def restart(self):
        if self.running:
            await self.running.kill()  # a clean stop would wait for its backup
        self.running = await self.host.start_bot()


class Harness:
    def __init__(self, seed, rounds, cache_directory):
        self.seed, self.rounds, self.cache_directory = seed, rounds, cache_directory

    async def get_database_path(self, name):
        path = self.cache_directory / f"{name}-{self.seed}.sqlite3"
        if not path.exists():
            partial_path = path.with_suffix(".partial")
            await generate_database(partial_path, name, self.seed)
            partial_path.rename(path)
        return path

    @asynccontextmanager
    async def run_bot(self, database=None, program=(WARCHEST_EXECUTABLE,), guilds=(), start=True):
        with TemporaryDirectory(dir=self.cache_directory) as name:
            directory = Path(name)
            if database:
                shutil.copy(await self.get_database_path(database), directory / "bench.sqlite3")
                # An empty daily backup prevents a real one from starting during a measurement.
                backups = BackupDirectory(directory / "backups", DatabaseUrl.from_path(directory / "bench.sqlite3"))
                backups.path.mkdir()
                backups.build_path(DAILY).touch()
            async with (
                FakeDiscord(deadline=60) as discord,
                Host(discord, directory, "sqlite:///bench.sqlite3", program) as host,
            ):
                discord.guilds = guilds
                bot = Bot(discord, host)
                if start:
                    await bot.restart()
                yield bot


def get_latency_ms(exchange):
    return 1000 * (exchange.finished - exchange.sent)


def compute_p99(samples):
    return quantiles(samples, n=100, method="inclusive")[-1] if len(samples) > 1 else samples[0]


async def send_gains(discord, players, client_count, max_request_count, seconds=3.0):
    """Send `/gain` from `client_count` closed-loop clients. Return the rate per second and the latencies in ms."""
    senders, latencies, start = itertools.islice(players, max_request_count), [], time.perf_counter()

    async def run_client():
        for guild, user in senders:
            reply = await discord.send_command("gain", note="Looting", crowns=5, guild=guild, user=user)
            assert not reply.is_private, reply.text
            latencies.append(get_latency_ms(reply))
            if time.perf_counter() - start > seconds:
                return

    await asyncio.gather(*(run_client() for _ in range(client_count)))
    discord.exchanges.clear()
    return len(latencies) / (time.perf_counter() - start), latencies


def print_table(title, header, rows):
    print(f"\n## {title}\n")
    for row in header, ["---"] * len(header), *rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
