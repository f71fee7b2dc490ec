"""Responses to an opponent's battle report."""
