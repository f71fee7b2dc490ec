"""The Discord bot, built on the `rules` package."""
