"""Sending a reply to Discord. `sender` is the entry point, and `responder` tracks the interaction's state."""
