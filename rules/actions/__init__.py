"""The action handlers. Each takes an action and a state, and returns events or raises `ActionRejectedError`."""
