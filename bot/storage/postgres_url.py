"""Conversion of a PostgreSQL URL's query options to asyncpg arguments.

A security option that asyncpg does not support is rejected, never ignored.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from sqlalchemy import URL

# SQLAlchemy forwards these to the driver.
PASSTHROUGH_OPTIONS = {"host", "port", "user", "password", "target_session_attrs"}

_TLS_FILE_OPTIONS = {"sslrootcert", "sslcert", "sslkey", "sslcrl"}
_TLS_OPTIONS = _TLS_FILE_OPTIONS | {
    "sslmode",
    "sslpassword",
    "sslnegotiation",
    "ssl_min_protocol_version",
    "ssl_max_protocol_version",
}
_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
_SERVER_SETTINGS = {"application_name", "options"}
# Pool and socket options of other clients, which affect neither the target database nor security.
_IGNORED_OPTIONS = {
    "pgbouncer", "pool_mode", "pool_timeout", "connection_limit", "statement_cache_size", "supa",
    "keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count",
}  # fmt: skip
_UNSUPPORTED_SECURITY_OPTIONS = ("channel_binding", "gssencmode")
_TLS_ALTERNATIVE = "sslmode=verify-full&sslrootcert=system, or the provider's certificate file in place of system"


def build_connect_arguments(url: URL, timeout_seconds: int) -> dict[str, Any]:
    """Return the asyncpg arguments for `url`. Raise `ValueError` if one of its options is unsupported or invalid."""
    options = {name: values[-1] for name, values in url.normalized_query.items()}
    _validate_options(options)
    return {
        "timeout": _parse_connect_timeout(options.get("connect_timeout", "0")) or timeout_seconds,
        "command_timeout": timeout_seconds,
        "server_settings": {name: options[name] for name in options.keys() & _SERVER_SETTINGS},
        # A pooler may switch connections between transactions, so prepared statements are unnamed and uncached.
        "statement_cache_size": 0,
        "prepared_statement_cache_size": 0,
        "prepared_statement_name_func": lambda: "",
        **_build_tls_arguments(options),
    }


def _validate_options(options: Mapping[str, str]) -> None:
    for name in _UNSUPPORTED_SECURITY_OPTIONS:
        if options.get(name, "disable") not in ("disable", "prefer"):
            raise ValueError(f"the driver has no {name}. In place of it and any sslmode, write {_TLS_ALTERNATIVE}")
    if options.get("schema", "public") != "public":
        raise ValueError("in place of schema=NAME, write options=-csearch_path%3DNAME")
    supported = PASSTHROUGH_OPTIONS | _TLS_OPTIONS | _SERVER_SETTINGS | _IGNORED_OPTIONS
    unsupported = options.keys() - supported - {"ssl", "schema", "connect_timeout", *_UNSUPPORTED_SECURITY_OPTIONS}
    if unsupported:
        raise ValueError(
            f"remove {', '.join(sorted(unsupported))} from it, which the PostgreSQL driver does not support"
        )


def _parse_connect_timeout(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"connect_timeout must be a whole number of seconds, not {text!r}")
    return int(text)


def _build_tls_arguments(options: Mapping[str, str]) -> dict[str, Any]:
    tls = {name: options[name] for name in options.keys() & _TLS_OPTIONS}
    if "ssl" in options:  # asyncpg's alias of sslmode, and JDBC's flag for TLS
        tls.setdefault("sslmode", options["ssl"].replace("true", "require"))
    if tls.get("sslmode", "prefer") not in _SSL_MODES:
        raise ValueError(f"sslmode must be one of {', '.join(_SSL_MODES)}")

    if tls.get("sslrootcert") == "system":
        if tls.keys() - {"sslmode", "sslrootcert"}:
            raise ValueError("with other ssl options, sslrootcert must name a certificate file, not system")
        return {"ssl": True}  # verifies the host name, and the certificate against the system trust store

    for name in tls.keys() & _TLS_FILE_OPTIONS:
        path = Path(tls[name]).expanduser()
        if not path.is_file():
            raise ValueError(f"its {name} is {path.resolve()}, which is not a file")
        tls[name] = str(path)
    if "sslrootcert" in tls and "PGSSLMODE" not in os.environ:
        tls.setdefault("sslmode", "verify-ca")  # at the default mode, asyncpg would ignore the certificate
    # asyncpg reads these options only from a DSN. The host and user are keyword arguments, which take precedence.
    return {"dsn": f"postgresql://?{urlencode(tls)}"}
