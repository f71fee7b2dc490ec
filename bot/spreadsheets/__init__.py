"""Parsers for uploaded rosters and price lists. They are synchronous, so call them in a worker thread."""
