"""Undo, void, restore and fix, and the replay of the entries that follow their target."""
