"""Campaign administration: settings, tables, seasons and erasure."""
