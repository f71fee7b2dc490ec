"""A season's state, projected from its entries. Nothing here is stored."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import field
from msgspec.structs import asdict, replace
from rpds import HashTrieMap

from rules.base import FrozenStruct, Member, MemberId
from rules.errors import ActionRejectedError
from rules.model.actions import Action, FighterChoice, OpeningRecord, Order, RemoveFighter, Side, StepName
from rules.model.battles import BattleIndex
from rules.model.entry import Entry
from rules.model.events import (
    CasualtiesSettled,
    Events,
    ExperienceAwarded,
    FighterChosen,
    ItemClosed,
    RetinueEdited,
    StepSkipped,
)
from rules.model.gear import ListedItem
from rules.model.ids import build_id, parse_id
from rules.model.post_game import PostGame
from rules.model.roster import EARLIEST_DATE, ConditionSpan, Fighter, OpenItem
from rules.model.scenario import Scenario
from rules.model.season import CarriedRetinue, Settings
from rules.names import find_by_name, find_similar_name
from rules.tables.ruleset import Ruleset
from rules.text import normalize_name, truncate_text

if TYPE_CHECKING:  # that module imports this one
    from rules.model.effective_entry import EffectiveEntry

_MAX_TYPICAL_SCAVENGERS = 10


class Retinue(CarriedRetinue):
    retired: bool = False
    post_game: PostGame = PostGame()
    earlier_post_games: tuple[PostGame, ...] = ()  # unfinished at the latest Survival Roll, oldest first
    acquired_in: int = 0  # the entry that founded it, transferred it or brought it back
    preferred_in: int = 0  # the entry that made it its owner's default
    opening_record: OpeningRecord | None = None
    # The normalized names in this season's imports, which a later import skips.
    imported_fighter_keys: tuple[str, ...] = ()
    imported_stash_keys: tuple[str, ...] = ()

    @property
    def side(self) -> Side:
        return Side(member=self.owner, retinue_name=self.name, retinue_id=self.id)

    @property
    def post_games(self) -> tuple[PostGame, ...]:
        return (*self.earlier_post_games, self.post_game)

    @property
    def has_full_roster(self) -> bool:
        """Whether the roster lists the whole retinue, not only the fighters affected by a result."""
        return bool(self.fighters) and not self.partial_roster

    def is_scavenger_count_excessive(self, scavengers: int) -> bool:
        """Return whether `scavengers` is high enough to need confirmation. No game rule limits it."""
        if self.has_full_roster:
            return scavengers > len(self.fighters)
        return scavengers > max(_MAX_TYPICAL_SCAVENGERS, len(self.fighters))

    def find_post_game(self, key: int) -> PostGame | None:
        for post_game in self.post_games:
            if post_game.key == key:
                return post_game
        return None

    def find_post_game_for_events(self, events: Events) -> PostGame | None:
        """Return the post-game that `events` belong to, or None if it has ended with no open step."""
        for event in events:
            if isinstance(event, ExperienceAwarded | CasualtiesSettled | StepSkipped) and event.post_game is not None:
                return self.find_post_game(event.post_game)
            if isinstance(event, FighterChosen | ItemClosed):
                return self.find_post_game_for_item(event.item)
        return self.post_game

    def find_post_game_for_item(self, item: OpenItem) -> PostGame | None:
        return self.find_post_game(build_id(*parse_id(item.id)))

    def get_post_game_items(self, post_game: PostGame) -> list[OpenItem]:
        """Return the open items created by the roll of `post_game`."""
        return [item for item in self.items if build_id(*parse_id(item.id)) == post_game.key]

    def get_unfinished_post_games(self) -> list[PostGame]:
        """Return the post-games with an open step, as they would be retained if the current one ended."""
        current = replace(self.post_game, without_roster=not self.has_full_roster)
        return [post_game for post_game in (*self.earlier_post_games, current) if post_game.is_unfinished]

    def get_pending_steps(self) -> list[tuple[PostGame, StepName]]:
        """Return the steps that need a reminder. A retinue without a roster gets none."""
        due: list[tuple[PostGame, StepName]] = []
        for post_game in self.get_unfinished_post_games():
            if not post_game.without_roster:
                due.append((post_game, "Experience" if post_game.experience_due else "Casualties"))
        return due

    def get_unclaimed_removals(self) -> list[int]:
        """Return the numbers of this post-game's entries that removed a fighter, while any gear is unclaimed."""
        if not self.unclaimed_gear:
            return []
        return [step.entry for step in self.post_game.steps if isinstance(step.action, RemoveFighter)]

    def check_active(self) -> None:
        if self.retired:
            raise ActionRejectedError(f"{self.name} is retired.\nBring it back with /retinue edit and retired:False.")

    @property
    def items_expiring_at_next_battle(self) -> list[OpenItem]:
        """The items with a condition and no fighter. They expire because a condition applies to the next battle."""
        return [item for item in self.items if item.effect.condition and item.is_awaiting_fighter]

    def apply_edit(self, edit: RetinueEdited) -> Retinue:
        changes = {name: value for name, value in asdict(edit).items() if value is not None}
        return replace(self, is_held=self.is_held and not edit.owner, **changes)

    def find_fighter(self, choice: FighterChoice) -> Fighter | None:
        if isinstance(choice, str):
            return find_by_name(choice, self.fighters)
        for fighter in self.fighters:
            if fighter.id == choice:
                return fighter
        return None

    def get_fighter(self, choice: FighterChoice) -> Fighter:
        """Return the fighter matching `choice`. Reject the action if there is none."""
        fighter = self.find_fighter(choice)
        if fighter:
            return fighter
        if isinstance(choice, int):
            raise ActionRejectedError(
                f"That fighter is not on the roster of {self.name}.\n/fighter add lists a fighter."
            )
        suggestion = find_similar_name(choice, (candidate.name for candidate in self.fighters))
        advice = f"Did you mean {suggestion}?" if suggestion else "/fighter add lists a fighter."
        raise ActionRejectedError(f"“{truncate_text(choice, 60)}” is not on the roster of {self.name}.\n{advice}")

    def get_item(self, item_id: int) -> OpenItem:
        for item in self.items:
            if item.id == item_id:
                return item
        raise ActionRejectedError(
            "That is no longer open: it was settled or amended, or it ended when its post-game passed.\n"
            "/treasury lists what is open."
        )


class VoidedRoll(FrozenStruct):
    """A recently voided roll, retained to detect its replacement."""

    entry: int
    voided_at: datetime
    retinue: int | None
    action_type: type[Action]


class LatestRoll(FrozenStruct):
    """The Survival Roll that started a retinue's current post-game, kept so that its card needs no history."""

    record: EffectiveEntry
    last_entry: Entry  # the retinue's latest entry, which may be the roll


class Campaign(FrozenStruct):
    rules: Ruleset
    season: int = 0  # 0 until the first entry
    name: str = ""
    season_token: int = 0  # uniquely identifies this season, even if an erased season had the same number
    last_entry_number: int = 0
    head_hash: str = ""
    opened_at: datetime = EARLIEST_DATE
    updated_at: datetime = EARLIEST_DATE  # when the latest entry was made
    settings: Settings = Settings()
    price_list: Mapping[str, ListedItem] = field(default_factory=dict)  # by normalized name
    latest_orders: HashTrieMap[str, Order] = field(default_factory=HashTrieMap)  # the season's, by normalized name
    retinues: Mapping[int, Retinue] = field(default_factory=dict)
    battles: BattleIndex = BattleIndex()
    scenarios: tuple[Scenario, ...] = ()  # sorted by name
    voided_rolls: tuple[VoidedRoll, ...] = ()
    latest_rolls: HashTrieMap[int, LatestRoll] = field(default_factory=HashTrieMap)  # by retinue id
    reviewed: HashTrieMap[int, int] = field(default_factory=HashTrieMap)  # for an entry, its latest Looks fine
    entry_counts: HashTrieMap[MemberId, int] = field(default_factory=HashTrieMap)  # how many each member has made
    actor_names: HashTrieMap[MemberId, str] = field(default_factory=HashTrieMap)  # from each member's latest entry

    def rename_owners(self, names: Mapping[MemberId, str]) -> Campaign:
        """Return this state with the display names in `names` applied to the owners of its retinues."""
        renamed = {
            retinue.id: replace(retinue, owner=Member(id=retinue.owner.id, name=names[retinue.owner.id]))
            for retinue in self.retinues.values()
            if names.get(retinue.owner.id, retinue.owner.name) != retinue.owner.name
        }
        return replace(self, retinues={**self.retinues, **renamed}) if renamed else self

    def list_played_retinues(self, owner: MemberId) -> list[Retinue]:
        """Return the retinues of `owner`, without those that they only hold for other players."""
        return [retinue for retinue in self.retinues.values() if retinue.owner.id == owner and not retinue.is_held]

    def find_active_retinue(self, owner: MemberId) -> Retinue | None:
        """Return the default retinue of `owner`: the active one that they last chose, or else have had the longest."""
        owned = [retinue for retinue in self.list_played_retinues(owner) if not retinue.retired]
        return max(owned, key=lambda retinue: (retinue.preferred_in, -retinue.acquired_in), default=None)

    def find_latest_retinue(self, owner: MemberId) -> Retinue | None:
        """Return the active retinue of `owner`, or else their newest retired one, or None."""
        owned = self.list_played_retinues(owner)
        if not owned:
            return None
        return self.find_active_retinue(owner) or owned[-1]

    def find_latest_roll(self, entry_id: int) -> LatestRoll | None:
        """Return the roll with `entry_id`, or None unless it started a current post-game in this season."""
        return next((roll for roll in self.latest_rolls.values() if roll.record.entry.id == entry_id), None)

    def find_listed_item(self, name: str) -> ListedItem | None:
        return self.price_list.get(normalize_name(name))

    def find_retinue_by_name(self, name: str) -> Retinue | None:
        return find_by_name(name, self.retinues.values())

    def get_retinue(self, id_or_name: int | str) -> Retinue:
        """Return the retinue matching `id_or_name`. Reject the action if there is none."""
        retinue = (
            self.retinues.get(id_or_name) if isinstance(id_or_name, int) else self.find_retinue_by_name(id_or_name)
        )
        if not retinue:
            raise ActionRejectedError(
                f"No retinue is called “{truncate_text(str(id_or_name), 60)}”.\nPick one from the list as you type."
            )
        return retinue

    def get_scenario(self, name: str) -> Scenario:
        """Return the scenario called `name`. Reject the action if there is none."""
        scenario = find_by_name(name, self.scenarios)
        if scenario:
            return scenario
        suggestion = find_similar_name(name, (candidate.name for candidate in self.scenarios))
        advice = f"Did you mean {suggestion}?" if suggestion else "/scenario list shows those that are saved."
        raise ActionRejectedError(f"No scenario is called “{truncate_text(name, 60)}”.\n{advice}")

    def get_member_side(self, member: Member) -> Side:
        """Return the side of the default retinue of `member` or, if they have none, of the member alone."""
        retinue = self.find_active_retinue(member.id)
        return retinue.side if retinue else Side(member=member)

    def get_opponent_sides(self, members: Iterable[Member], retinues: Iterable[int | str]) -> tuple[Side, ...]:
        """Return a side for each of `retinues`, and for each of `members` who plays none of them."""
        sides = []
        for retinue in map(self.get_retinue, retinues):
            retinue.check_active()
            sides.append(retinue.side)
        players = {side.member.id for side in sides}
        return (*(self.get_member_side(member) for member in members if member.id not in players), *sides)

    def get_current_side(self, side: Side) -> Side:
        """Return `side` with the player and name that its retinue has now."""
        if not side.retinue_id:
            return self.get_member_side(side.member)
        retinue = self.retinues.get(side.retinue_id)
        return retinue.side if retinue else side

    def get_side_name(self, side: Side) -> str:
        side = self.get_current_side(side)
        return side.retinue_name or side.member.name or "a member"

    def get_condition_span(self, retinue: Retinue, played_at: datetime) -> ConditionSpan:
        """Return the dates for which a battle of `retinue` at `played_at` is its next."""
        dates = [battle.played_at for battle in self.battles.get_waiting_battles(retinue.side)]
        skipped_at = max((date for date in dates if date and date < played_at), default=None)
        return ConditionSpan(played_at=played_at, skipped_at=skipped_at)
