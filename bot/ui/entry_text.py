"""The input and output types of the functions that describe entries."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.ui.formatting import format_post_game
from bot.ui.markdown import SmallText
from bot.ui.replies import EmbedColor
from rules.model.battles import Battle
from rules.model.campaign import Retinue
from rules.model.events import Events
from rules.model.roster import OpenItem


class EntryText(NamedTuple):
    """An entry's description in plain text. Empty lines are dropped before it is shown."""

    title: str
    lines: Sequence[str]
    color: EmbedColor = EmbedColor.PLAIN


class RenderContext(NamedTuple):
    """The input for an `EntryText`: an entry's events, and its retinue if it has one."""

    events: Events
    before: Retinue | None
    # An amendment's embed quotes its target. There `before` is the retinue today, and not as it then was.
    is_quoted: bool = False
    after: Retinue | None = None
    is_founding: bool = False  # the entry founded its retinue
    battle: Battle | None = None  # of a Survival Roll or a scheduled battle
    entry_number: int = 0

    @property
    def retinue(self) -> Retinue:
        """Return the entry's retinue, for its name and its owner."""
        assert self.before
        return self.before

    @property
    def historical_retinue(self) -> Retinue | None:
        """Return the retinue's state just before `events`, or None if unknown."""
        if self.is_quoted:
            return None
        return self.before

    @property
    def post_game_label(self) -> str:
        """Return the line that names the entry's post-game, or an empty string if unknown."""
        if not self.historical_retinue:
            return ""
        post_game = self.historical_retinue.find_post_game_for_events(self.events)
        if post_game and self.entry_number < post_game.void_roll_voided_in:
            return SmallText(f"Post-game of #{post_game.void_roll}, since voided")
        return SmallText(format_post_game(post_game)) if post_game else ""

    def format_item_owner(self, item: OpenItem) -> str:
        """Return the name of the owner of `item`: its fighter, or else the retinue."""
        if item.fighter:
            return f"{item.fighter.name} of {self.retinue.name}"
        return self.retinue.name
