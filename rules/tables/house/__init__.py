"""The TOML file that defines the rulebook's tables, and a group's house tables."""
