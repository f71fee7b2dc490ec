"""Undo, ledger repairs and the audit."""
