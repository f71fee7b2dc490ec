"""A request's preconditions: the state that its button was built for, and the confirmations already answered."""

from enum import StrEnum

from rules.base import FrozenStruct


class ConfirmationTopic(StrEnum):
    """The subject of a confirmation. The values are stored in button payloads, and must not change."""

    BATTLE = "battle"
    CONTRADICTION = "clash"
    UNNAMED = "unnamed"
    MISHAP = "mishap"
    SCAVENGERS = "pool"
    MARKET = "market"
    MISSPELLED_NAME = "name"
    OTHER_PLAYER = "another"
    RETIRING = "retire"
    ALREADY_GAINED = "gained"
    UNDO = "undo"
    SOURCE = "source"
    NEW_FIGHTER = "newcomer"
    ABSENCE = "absence"
    OPEN_ROLL = "open roll"
    ALLOWANCE = "allowance"
    RENAME = "rename"
    EVERYONE_ROLE = "everyone"
    GEAR_SOURCE = "holder"
    LISTED_ITEM = "listed"
    HELD_RETINUE = "held"
    SCENARIO = "scenario"
    SCAVENGER_CASUALTY = "scavenged"
    NO_SEAT = "no seat"  # the roll is for a card that has no seat for its player, so it implies no waiting one
    # No rule asks about these, but posted buttons have them.
    REPEAT = "repeat"
    NO_WINNER = "winner"
    LAST_SEASON = "season"


class Preconditions(FrozenStruct):
    """The state that a request expects, used to reject duplicate requests. A None field is not checked."""

    season_token: int | None = None
    post_game: int | None = None
    relics_sold: int | None = None
    crowns: int | None = None  # the change that the button's label promised
    seen: int | None = None  # the latest entry when a modal or confirmation was shown; none like this may have followed
    answered: tuple[ConfirmationTopic, ...] = ()
    unamended: tuple[int, ...] = ()  # entries that must not have been amended or cleared after entry `seen`


NO_PRECONDITIONS = Preconditions()
