"""Read-only commands: treasury, history, odds, standings, export and help."""
