"""Estimation of an interaction's age, on a host whose clock may be skewed."""

from datetime import datetime

from discord.utils import utcnow

STALE_AGE_SECONDS = 1.5  # Discord expires an interaction that has no response after 3


class InteractionAgeEstimator:
    """Estimates the clock skew. An overestimated age costs one deferral, which Discord accepts or rejects."""

    def __init__(self) -> None:
        self._skew_seconds = 0.0  # positive if the host's clock is ahead of Discord's

    def record_arrival(self, created_at: datetime) -> float:
        """Return the age in seconds of an interaction by the host's clock, for `record_acceptance`."""
        apparent_age = (utcnow() - created_at).total_seconds()
        # A true age is never negative, so `apparent_age` is an upper bound of the skew.
        self._skew_seconds = min(self._skew_seconds, apparent_age)
        return apparent_age

    def record_acceptance(self, apparent_age: float) -> None:
        """Record that Discord accepted an initial response, so a suspect `apparent_age` was due to skew."""
        if apparent_age - self._skew_seconds > STALE_AGE_SECONDS:
            self._skew_seconds = apparent_age

    def estimate_age(self, created_at: datetime) -> float:
        """Return the seconds since `created_at`, corrected for the skew."""
        return (utcnow() - created_at).total_seconds() - self._skew_seconds
