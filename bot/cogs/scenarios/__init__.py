"""The saved scenarios."""
