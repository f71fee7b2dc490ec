"""Guards against stale buttons, duplicate requests and rerolls. They are not game rules, so a replay skips them."""

from datetime import datetime

from rules import limits
from rules.base import MemberId
from rules.battles.candidates import SESSION_DURATION
from rules.errors import ActionRejectedError
from rules.model.actions import Action, OpenSeason, VisitMarket
from rules.model.campaign import Campaign, Retinue
from rules.model.events import Events, sum_banked
from rules.model.preconditions import Preconditions

_NEW_SEASON_ADVICE = "A moderator can carry everything into a new one with /campaign season."


def check_season_token(
    campaign: Campaign, season_token: int | None, advice: str = "/treasury shows where things stand now."
) -> None:
    if season_token is None or season_token == campaign.season_token:
        return
    if not season_token:
        raise ActionRejectedError(
            f"{campaign.name} has begun since that was shown, so nothing was done. Use the command again."
        )
    raise ActionRejectedError(f"That belongs to a season that is closed.\n{advice}")


def check_season(campaign: Campaign, action: Action, actor: MemberId, preconditions: Preconditions) -> None:
    check_season_token(campaign, preconditions.season_token)
    if not action.for_moderators:
        check_entry_quota(campaign, actor)
    elif campaign.last_entry_number >= limits.MAX_ENTRY_NUMBER and not isinstance(action, OpenSeason):
        raise ActionRejectedError(
            f"This season is full, at {limits.MAX_ENTRY_NUMBER:,} entries with its repairs. {_NEW_SEASON_ADVICE}"
        )


def check_entry_quota(campaign: Campaign, actor: MemberId) -> None:
    """Reject the action if `campaign` or `actor` has reached the season's entry limit."""
    if campaign.last_entry_number >= limits.MAX_ENTRIES:
        raise ActionRejectedError(f"This season is full, at {limits.MAX_ENTRIES:,} entries. {_NEW_SEASON_ADVICE}")
    if campaign.entry_counts.get(actor, 0) >= limits.MAX_ENTRIES_PER_MEMBER:
        raise ActionRejectedError(
            f"One member can make {limits.MAX_ENTRIES_PER_MEMBER:,} entries in a season at most. {_NEW_SEASON_ADVICE}"
        )


def check_post_game(retinue: Retinue, post_game: int | None) -> None:
    if post_game is not None and post_game != retinue.post_game.id:
        raise ActionRejectedError(
            "That post-game has passed with a later Survival Roll, or its roll was voided.\n"
            "Your latest card and /treasury have today's buttons."
        )


def check_retinue(
    campaign: Campaign, retinue: Retinue, action: Action, preconditions: Preconditions, now: datetime
) -> None:
    check_post_game(retinue, preconditions.post_game)
    if not action.allowed_when_retired:
        retinue.check_active()
    if preconditions.relics_sold not in (None, retinue.post_game.relics_sold):
        raise ActionRejectedError(
            "A sale has been recorded since those prices were shown. Press Sell Relics to sell more."
        )
    if preconditions.seen is not None:
        _check_not_duplicate(retinue, action, preconditions.seen)
    if isinstance(action, VisitMarket) and not retinue.post_game.market:
        _check_no_recent_market_visit(campaign, retinue, now)


def check_no_roll_since(retinue: Retinue, preconditions: Preconditions) -> None:
    """Reject the second answer to a question about a Survival Roll."""
    if preconditions.seen is not None and retinue.post_game.id > preconditions.seen:
        message = "That battle is already rolled. For yet another, use /survive."
        raise ActionRejectedError(message, related_entry_number=retinue.post_game.id)


def _check_not_duplicate(retinue: Retinue, action: Action, last_seen_number: int) -> None:
    for step in retinue.post_game.steps:
        if step.entry > last_seen_number and type(step.action) is type(action) and not step.giver_name:
            raise ActionRejectedError(
                f"That has just been recorded in #{step.entry}, below, so it was not recorded again.",
                related_entry_number=step.entry,
            )


def _check_no_recent_market_visit(campaign: Campaign, retinue: Retinue, now: datetime) -> None:
    """Reject a second market roll that the owner of `retinue` would get by switching retinues."""
    for other_retinue in campaign.retinues.values():
        market = other_retinue.post_game.market
        if other_retinue.owner.id != retinue.owner.id or not market:
            continue
        is_swap = other_retinue.retired or not retinue.post_game.battle
        if is_swap and market.entry > retinue.post_game.id and now - market.at < SESSION_DURATION:
            raise ActionRejectedError(
                "This player rolled the Shadow Market for another retinue within the last 6 hours. "
                "Roll after your next battle, or once those hours are up.",
                related_entry_number=market.entry,
            )


def check_price(preconditions: Preconditions, events: Events) -> None:
    if preconditions.crowns is None:
        return
    crowns = sum_banked(events).crowns
    if crowns != preconditions.crowns:
        raise ActionRejectedError(
            f"The price has changed to {abs(crowns):,} Crowns since that button was made. See /treasury."
        )
