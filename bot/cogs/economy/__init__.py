"""Sales, purchases, gains, spending and upkeep."""
