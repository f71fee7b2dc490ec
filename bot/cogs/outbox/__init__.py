"""The outbox, which delivers every entry's card to its channel and redraws the cards that later entries change."""
