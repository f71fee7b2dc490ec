"""Entry cards, composed from the embeds and payloads of the features."""
