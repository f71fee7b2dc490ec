"""Button and modal payloads that features share.

Each is packed into its `custom_id`, so it needs no memory and survives a restart. Messages stay in channels for years:
a payload's tag and the order of its fields must not change, though fields with defaults may be added.
"""

from typing import Self

from bot.ui.custom_ids import ComponentPayload
from rules.base import FrozenStruct, Member
from rules.model.actions import AnyAction
from rules.model.campaign import Campaign, Retinue
from rules.model.post_game import PostGame
from rules.model.preconditions import Preconditions


class PostGameRef(FrozenStruct, array_like=True):
    """A reference to the post-game in which a button was created."""

    season_token: int
    retinue: int
    post_game: int

    @classmethod
    def from_post_game(cls, campaign: Campaign, retinue: Retinue, post_game: PostGame) -> Self:
        """Return a reference to `post_game`. A carried post-game keeps the token of its own season."""
        season_token = post_game.battle.season_token if post_game.battle else campaign.season_token
        return cls(season_token=season_token, retinue=retinue.id, post_game=post_game.id)

    def build_preconditions(
        self, *, relics_sold: int | None = None, crowns: int | None = None, last_seen_entry: int | None = None
    ) -> Preconditions:
        """Return the preconditions that must hold when the button is pressed."""
        return Preconditions(
            season_token=self.season_token,
            post_game=self.post_game,
            relics_sold=relics_sold,
            crowns=crowns,
            seen=last_seen_entry,
        )


class ConfirmationPayload(ComponentPayload, tag="answer"):
    """Resubmits an action with a rule's confirmation prompt marked as answered."""

    action: AnyAction
    retinue: int | str | None
    preconditions: Preconditions
    owner: Member | None = None


class ReopenModalPayload(ComponentPayload, tag="reopen"):
    """Reopens a rejected modal with its submitted values."""

    encoded_payload: str  # the modal's own payload, encoded
    values: dict[str, str | bool | list[str]]


class PagePayload(ComponentPayload):
    """Selects a page of a query reply."""

    season_token: int


class SeasonPagePayload(PagePayload):
    """A page about a season, which may be a closed one."""

    season: int
