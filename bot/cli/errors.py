"""Errors of the command line."""


class SetupError(Exception):
    """Raised for a configuration error, which the host must correct before a restart can succeed."""
