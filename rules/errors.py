"""The exceptions that the rules raise."""


class ActionRejectedError(Exception):
    """An action was rejected. The message is shown to the player."""

    def __init__(self, message: str, *, related_entry_number: int | None = None) -> None:
        super().__init__(message)
        self.related_entry_number = related_entry_number  # an entry whose card explains the rejection

    @property
    def summary(self) -> str:
        """The first line of the message, without the advice that follows."""
        return str(self).splitlines()[0]
