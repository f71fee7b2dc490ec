"""Dispatch from an action to its plain-text description, for cards, `/history`, the log channel and the CSV."""

from typing import assert_never

from bot.cogs.battles.embeds import (
    describe_declined_battle,
    describe_legacy_answer,
    describe_moved_roll,
    describe_scheduled_battle,
)
from bot.cogs.campaign.embeds import (
    describe_forgotten_member,
    describe_loaded_tables,
    describe_season_opening,
    describe_settings,
)
from bot.cogs.economy.embeds import (
    describe_gain_or_spend,
    describe_market_visit,
    describe_purchase,
    describe_sale,
    describe_upkeep,
)
from bot.cogs.gear.embeds import (
    describe_added_gear,
    describe_claimed_gear,
    describe_gift,
    describe_loaded_prices,
    describe_moved_gear,
    describe_removed_gear,
)
from bot.cogs.importing.embeds import describe_import
from bot.cogs.moderation.embeds import describe_adjustment, describe_amendment, describe_kept_dice, describe_review
from bot.cogs.roster.embeds import (
    describe_added_fighters,
    describe_advancement,
    describe_casualties,
    describe_default_retinue,
    describe_experience,
    describe_fighter_choice,
    describe_fighter_edit,
    describe_fighter_removal,
    describe_item_resolution,
    describe_recruitment,
    describe_retinue_edit,
    describe_setup,
    describe_skipped_step,
)
from bot.cogs.scenarios.embeds import describe_removed_scenario, describe_saved_scenario
from bot.cogs.survival.embeds import (
    describe_generic_roll,
    describe_item_roll,
    describe_location_roll,
    describe_survival_roll,
)
from bot.ui.entry_text import EntryText, RenderContext
from rules.model import actions
from rules.model.effective_entry import EffectiveEntry


def describe_entry(record: EffectiveEntry) -> EntryText:
    """Return the text of the effective entry `record`, without empty lines."""
    context = RenderContext(
        events=record.events,
        before=record.before,
        after=None if record.is_void else record.after,
        is_founding=record.entry.founded is not None,
        battle=record.battle,
        entry_number=record.entry.number,
    )
    entry_text = describe_action(record.action, context)
    return entry_text._replace(lines=[line for line in entry_text.lines if line])


def describe_action(action: actions.AnyAction, context: RenderContext) -> EntryText:
    """Return the text of `action`. An action type without a case here fails mypy."""
    match action:
        case actions.Gain() | actions.Spend():
            return describe_gain_or_spend(action, context)
        case actions.Sell():
            return describe_sale(context)
        case actions.PayUpkeep():
            return describe_upkeep(action, context)
        case actions.Buy():
            return describe_purchase(action, context)
        case actions.AddGear():
            return describe_added_gear(context)
        case actions.MoveGear():
            return describe_moved_gear(context)
        case actions.RemoveGear():
            return describe_removed_gear(action, context)
        case actions.ClaimGear():
            return describe_claimed_gear(action, context)
        case actions.Give():
            return describe_gift(action, context)
        case actions.LoadPrices():
            return describe_loaded_prices(action, context)
        case actions.AdvanceFighter():
            return describe_advancement(context)
        case actions.VisitMarket():
            return describe_market_visit(action, context)
        case actions.Survive():
            return describe_survival_roll(action, context)
        case actions.ScheduleBattle():
            return describe_scheduled_battle(context)
        case actions.MoveRoll():
            return describe_moved_roll(action, context)
        case actions.DeclineBattle():
            return describe_declined_battle(action)
        case actions.ClaimSeat() | actions.DeclineSeat():
            return describe_legacy_answer(action, context)
        case actions.UseRetinue():
            return describe_default_retinue(context)
        case actions.RollLocation():
            return describe_location_roll(action, context)
        case actions.Roll():
            return describe_generic_roll(action, context)
        case actions.RollForItem():
            return describe_item_roll(context)
        case actions.SetUp() | actions.AddRetinue():
            return describe_setup(action, context)
        case actions.ImportRetinue():
            return describe_import(context)
        case actions.EditRetinue():
            return describe_retinue_edit(context)
        case actions.AddFighters():
            return describe_added_fighters(context)
        case actions.Recruit():
            return describe_recruitment(action, context)
        case actions.EditFighter():
            return describe_fighter_edit(context)
        case actions.RemoveFighter():
            return describe_fighter_removal(action, context)
        case actions.AwardExperience():
            return describe_experience(context)
        case actions.RecordCasualties() | actions.RollCasualties():
            return describe_casualties(action, context)
        case actions.SkipStep():
            return describe_skipped_step(action, context)
        case actions.ChooseFighter():
            return describe_fighter_choice(context)
        case actions.Resolve():
            return describe_item_resolution(action, context)
        case actions.Undo() | actions.Void() | actions.Restore() | actions.Fix():
            return describe_amendment(action, context, describe_action)
        case actions.KeepDice():
            return describe_kept_dice(action, context)
        case actions.Review():
            return describe_review(context)
        case actions.Adjust():
            return describe_adjustment(action, context)
        case actions.Configure():
            return describe_settings(action, context)
        case actions.LoadTables():
            return describe_loaded_tables(context)
        case actions.SaveScenario():
            return describe_saved_scenario(context)
        case actions.RemoveScenario():
            return describe_removed_scenario(context)
        case actions.OpenSeason():
            return describe_season_opening(action, context)
        case actions.ForgetMember():
            return describe_forgotten_member(context)
        case _:
            assert_never(action)
