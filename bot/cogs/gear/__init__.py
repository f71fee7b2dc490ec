"""Gear, gifts and the price list."""
