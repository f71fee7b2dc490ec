"""Temporary PostgreSQL databases and a PgBouncer connection pooler."""

import os
import shutil
import socket
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sqlalchemy import make_url

from tests.support.processes import wait_until

# Resetting after every transaction makes any reliance on a connection's state fail each time, not by chance.
_PGBOUNCER_INI = """
[databases]
* = host={url.host} port={url.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
client_tls_sslmode = require
client_tls_cert_file = certificate.pem
client_tls_key_file = key.pem
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_reset_query_always = 1
"""


async def execute_statement(server_url, statement):
    import asyncpg

    connection = await asyncpg.connect(server_url)
    try:
        await connection.execute(statement)
    finally:
        await connection.close()


async def create_database(server_url, name):
    await execute_statement(server_url, f"CREATE DATABASE {name}")
    return make_url(server_url).set(database=name).render_as_string(hide_password=False)


async def drop_database(server_url, name):
    await execute_statement(server_url, f"DROP DATABASE {name} WITH (FORCE)")


class Pooler(NamedTuple):
    url: str
    certificate: Path  # self-signed, for 127.0.0.1


def create_self_signed_certificate(directory):
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=test",
         "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "certificate.pem"],
        cwd=directory, check=True, capture_output=True,
    )  # fmt: skip
    return directory / "certificate.pem"


@asynccontextmanager
async def run_pgbouncer(database):
    """Run PgBouncer for `database` as hosting providers do: TLS only, with transaction pooling."""
    url = make_url(database)
    with socket.create_server(("127.0.0.1", 0)) as probe_socket:
        port = probe_socket.getsockname()[1]
    with TemporaryDirectory() as name:
        directory = Path(name)
        certificate = create_self_signed_certificate(directory)
        (directory / "users").write_text(f'"{url.username}" "{url.password}"\n')
        (directory / "pgbouncer.ini").write_text(_PGBOUNCER_INI.format(url=url, port=port))
        user = "postgres" if os.geteuid() == 0 else None  # PgBouncer does not run as root
        if user:
            for path in directory, *directory.iterdir():
                shutil.chown(path, user)
        log_path = directory / "log"
        with log_path.open("wb") as output:
            process = subprocess.Popen(["pgbouncer", "pgbouncer.ini"], cwd=directory, user=user, stderr=output)
        try:
            await wait_until(lambda: "process up" in log_path.read_text() or process.poll() is not None)
            assert process.poll() is None, log_path.read_text()
            yield Pooler(url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False), certificate)
        finally:
            process.kill()
            process.wait()
