"""State derived from entries: the campaign, its history, standings and audit findings."""
