"""Retinues, fighters, Experience, Casualties and open items."""
