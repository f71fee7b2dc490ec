"""The entry point of the rules: dispatches an action to its handler."""

from collections.abc import Iterable
from typing import assert_never

from rules import limits
from rules.actions import (
    aftermath,
    battles,
    economy,
    fighters,
    gear,
    importing,
    items,
    market,
    retinues,
    rolls,
    scenarios,
    seasons,
    survival,
)
from rules.errors import ActionRejectedError
from rules.model import actions
from rules.model.actions import AnyAction
from rules.model.campaign import Retinue
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, Banked, Events, filter_events, sum_banked
from rules.text import format_count


def execute_action(action: AnyAction, context: RuleContext) -> Events:
    """Return the events of `action`. Raise `ActionRejectedError` if its handler or the treasury check rejects it."""
    if context.retinue_id is None:
        return tuple(_dispatch_action(action, context))
    if not action.allowed_when_retired:
        context.retinue.check_active()
    events = tuple(_dispatch_action(action, context))
    _check_treasury(context.retinue, action, events)
    gear.check_gear_limits(context.retinue, events)
    return events


def _dispatch_action(action: AnyAction, context: RuleContext) -> Iterable[AnyEvent]:
    match action:
        case actions.Gain():
            return economy.record_gain(action)
        case actions.Spend():
            return economy.record_spending(action)
        case actions.Sell():
            return economy.sell_relics(action, context)
        case actions.PayUpkeep():
            return economy.pay_upkeep(action)
        case actions.Adjust():
            return economy.adjust_treasury(action)
        case actions.Survive():
            return survival.roll_survival(action, context)
        case actions.ScheduleBattle():
            return battles.schedule_battle(action, context)
        case actions.MoveRoll():
            return battles.move_roll(action, context)
        case actions.DeclineBattle():
            return battles.decline_battle(action, context)
        case actions.VisitMarket():
            return market.visit_market(action, context)
        case actions.Buy():
            return market.buy_item(action, context)
        case actions.LoadPrices():
            return market.load_prices(action, context)
        case actions.AddGear():
            return gear.add_gear(action, context)
        case actions.MoveGear():
            return gear.move_gear(action, context)
        case actions.RemoveGear():
            return gear.remove_gear(action, context)
        case actions.ClaimGear():
            return gear.claim_gear(action, context)
        case actions.Give():
            return gear.transfer_gift(action, context)
        case actions.AdvanceFighter():
            return fighters.advance_fighter(action, context)
        case actions.ChooseFighter():
            return items.choose_fighter(action, context)
        case actions.Resolve():
            return items.resolve_item(action, context)
        case actions.RollForItem():
            return items.roll_for_item(action, context)
        case actions.AddFighters():
            return fighters.add_fighters(action, context)
        case actions.Recruit():
            return fighters.recruit_fighter(action, context)
        case actions.EditFighter():
            return fighters.edit_fighter(action, context)
        case actions.RemoveFighter():
            return fighters.remove_fighter(action, context)
        case actions.AwardExperience():
            return aftermath.award_experience(action, context)
        case actions.RecordCasualties():
            return aftermath.record_casualties(action, context)
        case actions.RollCasualties():
            return aftermath.roll_casualties(action, context)
        case actions.SkipStep():
            return aftermath.skip_step(action, context)
        case actions.SetUp() | actions.AddRetinue():
            return retinues.set_up_retinue(action, context)
        case actions.ImportRetinue():
            return importing.import_retinue(action, context)
        case actions.EditRetinue():
            return retinues.edit_retinue(action, context)
        case actions.UseRetinue():
            return retinues.use_retinue(context)
        case actions.RollLocation():
            return rolls.roll_location(action, context)
        case actions.Roll():
            return rolls.roll_dice(action, context)
        case actions.Configure():
            return seasons.update_settings(action, context)
        case actions.LoadTables():
            return seasons.load_tables(action, context)
        case actions.SaveScenario():
            return scenarios.save_scenario(action, context)
        case actions.RemoveScenario():
            return scenarios.remove_scenario(action, context)
        case actions.OpenSeason():
            return seasons.open_season(action, context)
        case (
            actions.Undo()
            | actions.SeatAction()
            | actions.Repair()
            | actions.KeepDice()
            | actions.Review()
            | actions.ForgetMember()
        ):
            raise TypeError(
                f"{type(action).__name__} requires the entry history and cannot be executed from a RuleContext"
            )
        case _:
            assert_never(action)


def _check_treasury(retinue: Retinue, action: AnyAction, events: Events) -> None:
    for event in filter_events(Banked, events):
        amount = max(abs(event.crowns), abs(event.relics))
        if amount > limits.MAX_AMOUNT:
            raise ActionRejectedError(
                f"That comes to {amount:,}, and one entry can move {limits.MAX_AMOUNT:,} at most."
            )
    net = sum_banked(events)
    advice = "If the treasury is missing something, record it with /gain."
    if action.for_moderators:
        advice = "The rules have no debt, so take no more than it holds."
    _check_balance(retinue, "Crown", balance=retinue.crowns, change=net.crowns, advice=advice)
    _check_balance(retinue, "Relic", balance=retinue.relics, change=net.relics, advice=advice)


def _check_balance(retinue: Retinue, noun: str, *, balance: int, change: int, advice: str) -> None:
    if balance + change < 0:
        raise ActionRejectedError(
            f"{retinue.name} has {format_count(balance, noun)}, and this needs {-change:,}.\n{advice}"
        )
    if balance + change > limits.MAX_BALANCE:
        raise ActionRejectedError(
            f"A treasury holds {format_count(limits.MAX_BALANCE, noun)} at most.\nSpend some first."
        )
