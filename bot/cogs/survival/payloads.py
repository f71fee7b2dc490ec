"""Button and modal payloads of the survival feature. Tags and field order are a stored format."""

from typing import Self
from zlib import crc32

from msgspec.structs import replace

from bot.ui.custom_ids import ComponentPayload
from rules.base import Member
from rules.model.actions import Survive
from rules.model.campaign import Campaign
from rules.model.preconditions import ConfirmationTopic, Preconditions
from rules.model.scenario import Scenario
from rules.tables.dice import Faces
from rules.tables.results import Result

NO_RETINUE = 0


class SurvivalDraftPayload(ComponentPayload, tag="sv"):
    """The inputs of a Survival Roll that are known so far."""

    season_token: int | None = None
    retinue: int | None = None  # NO_RETINUE if its player had none when the modal opened
    result: int | None = None  # a checksum of its name, which could be too long for a custom id
    scavengers: int | None = None
    scenario_relics: int | None = None
    scenario_crowns: int | None = None
    opponent: int | None = None  # a member's id
    table_dice: bytes = b""  # two dice per byte
    modifier: int = 0
    last_seen_entry: int | None = None
    battle: int | None = None  # an entry's id or, on buttons of ledger format 2, its number
    more_opponents: tuple[int, ...] = ()
    names: tuple[Member, ...] = ()  # of the opponents who have no retinue
    player: Member | None = None  # whose roll it is, if a moderator rolls for a member who has no retinue
    answered: tuple[ConfirmationTopic, ...] = ()
    last_season: bool = False  # the player pressed Last season's, which only release 0.2.0 posted
    is_modal_requested: bool = False  # the player asked to edit a complete draft
    opponent_retinues: tuple[int, ...] = ()
    days_ago: int = 0
    scenario: int | None = None  # a checksum of its name
    scavenger_ids: tuple[int, ...] = ()

    @classmethod
    def from_action(cls, roll: Survive, campaign: Campaign) -> Self:
        member_ids = []
        retinue_ids = []
        for side in roll.opponents:
            if side.retinue_id and side.retinue_id != campaign.get_member_side(side.member).retinue_id:
                retinue_ids.append(side.retinue_id)
            else:
                member_ids.append(int(side.member.id))
        draft = cls(
            result=compute_result_checksum(roll.result),
            scavengers=roll.scavengers,
            scenario_relics=roll.scenario_relics,
            scenario_crowns=roll.scenario_crowns,
            modifier=roll.modifier,
            battle=roll.battle,
            names=tuple(side.member for side in roll.opponents if not side.retinue_id),
            last_season=roll.last_season,
            is_modal_requested=True,
            opponent_retinues=tuple(retinue_ids),
            days_ago=roll.days_ago,
            scenario=compute_scenario_checksum(roll.scenario) if roll.scenario else None,
            scavenger_ids=roll.scavenger_ids,
        )
        return draft.replace_opponents(tuple(member_ids)).replace_dice(roll.table_dice)

    @property
    def opponents(self) -> tuple[int, ...]:
        if self.opponent is None:
            return ()
        return (self.opponent, *self.more_opponents)

    def replace_opponents(self, opponents: tuple[int, ...]) -> Self:
        return replace(self, opponent=opponents[0] if opponents else None, more_opponents=opponents[1:])

    @property
    def dice(self) -> Faces:
        return tuple(map(int, self.table_dice.hex().lstrip("0")))

    def replace_dice(self, faces: Faces) -> Self:
        digits = "".join(map(str, faces))
        if len(digits) % 2:
            digits = "0" + digits
        return replace(self, table_dice=bytes.fromhex(digits))

    def build_preconditions(self) -> Preconditions:
        return Preconditions(season_token=self.season_token, seen=self.last_seen_entry, answered=self.answered)


class RepostRollPayload(ComponentPayload, tag="post"):
    """Posts the card of a Survival Roll again. Only release 0.2.0 and earlier made this button."""

    season_token: int
    entry: int


def compute_result_checksum(result: Result | None) -> int:
    """Return the number that represents `result` in a draft and in a select menu. It is 0 only for None."""
    return crc32(str(result).encode()) if result else 0


def compute_scenario_checksum(scenario: Scenario) -> int:
    """Return the number that represents `scenario` in a draft and in a select menu."""
    return crc32(scenario.name.encode())
