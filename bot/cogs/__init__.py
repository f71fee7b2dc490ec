"""A package for each feature, with its commands, payloads and embeds."""
