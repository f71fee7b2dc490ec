"""Button payloads of the scenarios feature. Tags and field order are a stored format."""

from bot.ui.payloads import PagePayload


class ScenariosPagePayload(PagePayload, tag="scenarios"):
    start: int
