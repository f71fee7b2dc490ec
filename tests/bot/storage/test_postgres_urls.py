"""Parsing of PostgreSQL URLs. Connections with valid options are tested in tests/process/test_postgres.py."""

import re

import pytest

from bot.storage.database_url import DatabaseUrl

pytest.importorskip("asyncpg")


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("sslmode=require&channel_binding=require", "write sslmode=verify-full&sslrootcert=system"),
        ("gssencmode=require", "write sslmode=verify-full&sslrootcert=system"),
        ("sslmode=required", "one of disable, allow, prefer, require, verify-ca, verify-full"),
        ("sslmode=verify-full&sslrootcert=missing.pem", "missing.pem, which is not a file"),
        ("schema=club", "options=-csearch_path%3DNAME"),
        ("connect_timeout=10s", "whole number of seconds"),
        ("require_auth=scram-sha-256", "remove require_auth"),
    ],
)
def test_parse_rejects_unsupported_option_with_advice(options, advice):
    with pytest.raises(ValueError, match=re.escape(advice)):
        DatabaseUrl.parse(f"postgres://me:secret@127.0.0.1/club?{options}")


def test_identity_ignores_password_and_tls_options():
    identities = [
        DatabaseUrl.parse(url).identity
        for url in (
            "postgres://me:old@127.0.0.1/club",
            "postgresql://me:new@127.0.0.1:5432/club?sslmode=require",
            "postgres://me:old@127.0.0.1:5433/club",
        )
    ]

    assert identities[0] == identities[1] != identities[2]


@pytest.mark.parametrize("credentials", ["me:50%beef", "me:a%00b", "m%ff:secret"])
def test_parse_rejects_percent_escape_that_is_not_text(credentials):
    with pytest.raises(ValueError, match="write it as %25"):
        DatabaseUrl.parse(f"postgres://{credentials}@127.0.0.1/club")


@pytest.mark.parametrize(("encoded", "expected"), [("50%25beef", "50%beef"), ("50%off", "50%off"), ("%C3%A9", "é")])
def test_parse_decodes_percent_in_password(encoded, expected):
    assert DatabaseUrl.parse(f"postgres://me:{encoded}@127.0.0.1/club").password == expected
