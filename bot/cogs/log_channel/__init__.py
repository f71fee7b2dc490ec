"""The background worker that copies entries to each guild's log channel."""
