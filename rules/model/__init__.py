"""The data model: actions, events, entries and the state projected from them."""
