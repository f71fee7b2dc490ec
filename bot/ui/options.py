"""Shared command option types and their autocomplete."""

import asyncio
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from discord import AppCommandOptionType, ChannelType
from discord.app_commands import AppCommandChannel, AppCommandThread, Choice, Range, Transform, Transformer

from bot.ledger.hash_chain import LedgerCorruptedError
from bot.storage.errors import StorageError
from bot.ui.context import Interaction, build_member, get_campaign, get_guild_id
from bot.ui.delivery.responder import DEFER_AFTER_SECONDS
from bot.ui.seasons import format_season_label
from rules import limits
from rules.actions.rolls import REWARD_ROLL_NAME
from rules.battles.text import format_battle_summary
from rules.errors import ActionRejectedError
from rules.model.actions import Side
from rules.model.campaign import Campaign, Retinue
from rules.model.ids import build_id
from rules.tables.results import list_results, parse_result
from rules.text import normalize_name, replace_emoji_codes, truncate_text

# Discord's limits.
MAX_CHOICES = 25
MAX_CHOICE_LENGTH = 100

AmountOption = Range[int, 0, limits.MAX_AMOUNT]
QuantityOption = Range[int, 1, limits.MAX_AMOUNT]
SignedAmountOption = Range[int, -limits.MAX_AMOUNT, limits.MAX_AMOUNT]
ScavengersOption = Range[int, 0, limits.MAX_SCAVENGERS]
ModifierOption = Range[int, -limits.MAX_MODIFIER, limits.MAX_MODIFIER]
EntryNumberOption = Range[int, 1, limits.MAX_ENTRY_NUMBER]
DaysOption = Range[int, 1, 3650]
DaysAgoOption = Range[int, 0, limits.MAX_DAYS_AGO]
NameOption = Range[str, 1, limits.MAX_NAME_LENGTH]
NoteOption = Range[str, 1, limits.MAX_NOTE_LENGTH]

RETINUE_DESCRIPTION = "Another retinue of yours, or anyone's for moderators"
OPPONENT_RETINUE_DESCRIPTION = "The opposing retinue, for a guest or a player who has several"
DAYS_AGO_DESCRIPTION = "How many days ago it was played"
SCENARIO_DESCRIPTION = "A saved scenario, for its location, rewards and Experience"
MODIFIER_DESCRIPTION = "Added to the total"
PUBLIC_DESCRIPTION = "Show it to the channel"
SEASON_DESCRIPTION = "An earlier season"


class AutocompleteTransformer(Transformer[Any]):
    """An option that takes any text, and suggests names from the campaign."""

    async def transform(self, interaction: Interaction, value: Any, /) -> Any:
        return value

    async def autocomplete(self, interaction: Interaction, value: int | float | str, /) -> list[Choice[Any]]:
        # Autocomplete can neither defer nor show an error. The command itself reports the error.
        with suppress(ActionRejectedError, StorageError, LedgerCorruptedError, TimeoutError):
            async with asyncio.timeout(DEFER_AFTER_SECONDS):
                return await self.get_choices(await get_campaign(interaction), interaction, normalize_name(str(value)))
        return []

    async def get_choices(self, campaign: Campaign, interaction: Interaction, query: str) -> list[Choice[Any]]:
        """Return the choices that contain `query`, which is already normalized."""
        names = (name for name in self.list_names(campaign, interaction) if query in normalize_name(name))
        return [Choice(name=replace_emoji_codes(name), value=name) for name in islice(names, MAX_CHOICES)]

    def list_names(self, campaign: Campaign, interaction: Interaction) -> Iterable[str]:
        """Return every candidate name in `campaign`, the most likely first."""
        raise NotImplementedError


class _RetinueTransformer(AutocompleteTransformer):
    def list_names(self, campaign: Campaign, interaction: Interaction) -> Iterable[str]:
        member = str(interaction.user.id)
        # Active retinues come before retired ones, and the member's own first among each.
        retinues = sorted(campaign.retinues.values(), key=lambda retinue: (retinue.retired, retinue.owner.id != member))
        return (retinue.name for retinue in retinues)


def find_target_retinue(campaign: Campaign, interaction: Interaction) -> Retinue | None:
    """Return the retinue that the command would act on, given the options entered so far in `interaction`."""
    if interaction.namespace.retinue:
        return campaign.find_retinue_by_name(interaction.namespace.retinue)
    return campaign.find_active_retinue(str(interaction.user.id))


class _FighterTransformer(AutocompleteTransformer):
    def list_names(self, campaign: Campaign, interaction: Interaction) -> Iterable[str]:
        retinue = find_target_retinue(campaign, interaction)
        return [fighter.name for fighter in retinue.fighters] if retinue else []


class _FighterNoteTransformer(AutocompleteTransformer):
    def list_names(self, campaign: Campaign, interaction: Interaction) -> Iterable[str]:
        retinue = find_target_retinue(campaign, interaction)
        fighter = retinue.find_fighter(interaction.namespace.fighter or "") if retinue else None
        return [truncate_text(note, MAX_CHOICE_LENGTH) for note in fighter.notes] if fighter else []


class _ResultTransformer(AutocompleteTransformer):
    def list_names(self, campaign: Campaign, interaction: Interaction) -> Iterable[str]:
        return map(str, list_results(campaign.rules))

    async def get_choices(self, campaign: Campaign, interaction: Interaction, query: str) -> list[Choice[Any]]:
        choices = await super().get_choices(campaign, interaction, query)
        if choices:
            return choices
        # A word such as `loss` or `draw` is in no listed name, but it still means a result.
        result = parse_result(query, campaign.rules)
        return await super().get_choices(campaign, interaction, normalize_name(str(result or "won")))


class _BattleTransformer(AutocompleteTransformer):
    def list_names(self, campaign: Campaign, interaction: Interaction) -> Iterable[str]:
        retinue = find_target_retinue(campaign, interaction)
        side = retinue.side if retinue else Side(member=build_member(interaction.user))
        for battle in campaign.battles.get_waiting_battles(side):
            yield truncate_text(
                format_battle_summary(campaign, battle, side, interaction.created_at), MAX_CHOICE_LENGTH
            )


def parse_battle_id(campaign: Campaign, text: str, side: Side) -> int:
    """Return the id of the battle that `text` names: by a suggestion's label, or by the number on one of its cards."""
    match = re.match(r"\s*#?([0-9]{1,6})\b( \(last season\))?", text)
    if not match:
        raise ActionRejectedError(f"battle is “{truncate_text(text, 60)}”. Pick one as you type, or give its number.")
    entry_id = build_id(campaign.season, int(match[1]))
    carried_id = build_id(campaign.season - 1, int(match[1]))
    waiting_ids = [battle.id for battle in campaign.battles.get_waiting_battles(side)]
    return carried_id if match[2] or (carried_id in waiting_ids and entry_id not in waiting_ids) else entry_id


class _LocationTransformer(AutocompleteTransformer):
    def list_names(self, campaign: Campaign, interaction: Interaction) -> Iterable[str]:
        return (location.name for location in campaign.rules.locations)


class _ScenarioTransformer(AutocompleteTransformer):
    def list_names(self, campaign: Campaign, interaction: Interaction) -> Iterable[str]:
        return (scenario.name for scenario in campaign.scenarios)


class _TableTransformer(AutocompleteTransformer):
    def list_names(self, campaign: Campaign, interaction: Interaction) -> Iterable[str]:
        return (table.name for table in campaign.rules.tables)


class _RollTransformer(AutocompleteTransformer):
    def list_names(self, campaign: Campaign, interaction: Interaction) -> Iterable[str]:
        return (REWARD_ROLL_NAME, *(table.name for table in campaign.rules.house), "d6", "2d6", "d3")


class _SeasonTransformer(AutocompleteTransformer):
    async def get_choices(self, campaign: Campaign, interaction: Interaction, query: str) -> list[Choice[Any]]:
        newest_first = range(campaign.season, 0, -1)
        if not query:
            newest_first = newest_first[:MAX_CHOICES]
        names = await interaction.client.ledger.get_season_names(get_guild_id(interaction), newest_first)
        choices = [Choice(name=format_season_label(number, name), value=str(number)) for number, name in names.items()]
        return [choice for choice in choices if query in normalize_name(choice.name)][:MAX_CHOICES]


class _LogChannelTransformer(Transformer[Any]):
    """A channel that takes messages, left unresolved so that one the bot cannot see gets a clear rejection."""

    @property
    def type(self) -> AppCommandOptionType:
        return AppCommandOptionType.channel

    @property
    def channel_types(self) -> list[ChannelType]:
        return [ChannelType.text, ChannelType.news, ChannelType.public_thread, ChannelType.private_thread]

    async def transform(self, interaction: Interaction, value: Any, /) -> Any:
        return value


LogChannelOption = Transform[AppCommandChannel | AppCommandThread | None, _LogChannelTransformer]
RequiredRetinueOption = Transform[str, _RetinueTransformer]
RetinueOption = Transform[str | None, _RetinueTransformer]
FighterOption = Transform[str, _FighterTransformer]
OptionalFighterOption = Transform[str | None, _FighterTransformer]
FighterNoteOption = Transform[str, _FighterNoteTransformer]
ResultOption = Transform[str | None, _ResultTransformer]
TableOption = Transform[str, _TableTransformer]
RollOption = Transform[str, _RollTransformer]
SeasonOption = Transform[str | None, _SeasonTransformer]
BattleOption = Transform[str | None, _BattleTransformer]
ScenarioOption = Transform[str | None, _ScenarioTransformer]
RequiredScenarioOption = Transform[str, _ScenarioTransformer]
LocationOption = Transform[str | None, _LocationTransformer]
