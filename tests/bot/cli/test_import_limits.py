"""`warchest verify` and `import` reject decompression bombs within a 1 GiB address space."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

HEADER = b'{"type":"warchest ledger","format":2}\n'
MIB = 2**20
NESTED_BODY = '{"entry":{"facts":[' + '{"type":"Amended","after":{"facts":[' * 50_000


def encode_entry(number=1, body="x", guild=1):
    line = {"type": "entry", "guild": str(guild), "season": 1, "number": number, "interaction": "5", "hash": ""}
    return json.dumps({**line, "body": body}).encode() + b"\n"


def compress_repeated(data, times):
    """Return `times` concatenated gzip members of `data`, without allocating the decompressed size."""
    return gzip.compress(data) * times


def build_oversized_season():
    start, end = encode_entry(number=0, body="@").split(b"@")
    filler = gzip.compress(b"x" * 16 * MIB + end)
    return b"".join(gzip.compress(start.replace(b": 0,", b": %d," % number)) + filler for number in range(1, 11))


DECOMPRESSION_BOMBS = {
    "Line 2 of bomb is longer than 32 MiB": lambda: compress_repeated(b"x" * MIB, 2048),
    "#1 is repeated or out of order": lambda: compress_repeated(encode_entry() * 10_000, 2000),
    "more than 1,000 blank lines": lambda: compress_repeated(b"\n" * MIB, 2048),
    "second header": lambda: compress_repeated(HEADER * 10_000, 2000),
    "Line 2 of bomb is not a line": lambda: gzip.compress(b'{"body":' + b"[" * MIB),
    "#1 cannot be read": lambda: gzip.compress(encode_entry(body=NESTED_BODY)),
    "larger than 100,000 entries or 128 MiB": build_oversized_season,
    "more than 10,000 errors": lambda: gzip.compress(b"".join(encode_entry(guild=guild) for guild in range(1, 10_100))),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on a process's memory")
@pytest.mark.parametrize("cause", DECOMPRESSION_BOMBS)
def test_oversized_export_is_rejected_within_memory_limit(cause, monkeypatch):
    Path("bomb").write_bytes(gzip.compress(HEADER) + DECOMPRESSION_BOMBS[cause]())
    monkeypatch.setenv("DATABASE_URL", "sqlite:///new.db")
    # Runs both commands in one process, to pay the start-up cost once.
    script = """if True:
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        from bot.cli.main import warchest
        for command in "verify", "import":
            try:
                warchest([command, "bomb"])
            except SystemExit as error:
                print("exit", error.code)
    """

    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True, timeout=60)

    assert result.stdout.count("exit 1") == 2, result.stderr
    assert result.stderr.count(cause) == 2, result.stderr
