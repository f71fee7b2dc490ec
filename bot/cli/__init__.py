"""The command line, settings, backups and the demo."""
