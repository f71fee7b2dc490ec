"""Authorization of actions, and resolution of the retinue that they apply to."""

from bot.ledger.requests import Caller
from rules.actions import guards
from rules.base import Member, MemberId
from rules.errors import ActionRejectedError
from rules.model.actions import (
    Action,
    Configure,
    EditRetinue,
    ImportRetinue,
    Roll,
    RollCasualties,
    RollForItem,
    Survive,
    Undo,
    VisitMarket,
)
from rules.model.campaign import Campaign, Retinue
from rules.model.preconditions import Preconditions


def is_moderator(campaign: Campaign, caller: Caller) -> bool:
    role = campaign.settings.moderator_role
    return caller.can_manage_guild or (role is not None and int(role) in caller.roles)


def require_moderator(campaign: Campaign, caller: Caller, to: str) -> None:
    if not is_moderator(campaign, caller):
        raise ActionRejectedError(f"Only a moderator can {to}. Ask someone with Manage Server or the moderator role.")


def require_manager(caller: Caller, to: str) -> None:
    if not caller.can_manage_guild:
        raise ActionRejectedError(f"Only someone with Manage Server can {to}.")


def check_permissions(campaign: Campaign, caller: Caller, action: Action) -> None:
    """Reject `action` if `caller` lacks the permission for it or for one of its options."""
    if action.for_moderators:
        require_moderator(campaign, caller, "do that")
    match action:
        case Configure() if action.moderator_role or action.clear == "moderator_role":
            require_manager(caller, "change the moderator role")
        case ImportRetinue() if action.is_held:
            require_moderator(campaign, caller, "import a retinue for another player")
        case EditRetinue() if action.owner:
            require_moderator(campaign, caller, "hand a retinue on")
        case Survive() | VisitMarket() | Roll() | RollForItem() | RollCasualties() if action.table_dice:
            require_table_dice(campaign, caller)


def require_table_dice(campaign: Campaign, caller: Caller) -> None:
    if not campaign.settings.table_dice and not is_moderator(campaign, caller):
        raise ActionRejectedError(
            "Table dice are off here, so only a moderator can enter them. Leave out dice and the bot "
            "rolls, or ask a moderator to turn on table_dice in /campaign settings."
        )


def resolve_action_retinue(
    campaign: Campaign, caller: Caller, action: Action, id_or_name: int | str | None, owner: Member | None
) -> Retinue | None:
    """Return the retinue that `action` applies to, or None if `owner`, by default the caller, has not founded one."""
    if id_or_name is None:
        return _resolve_default_retinue(campaign, _resolve_player_id(campaign, caller, owner), action)
    retinue = _resolve_named_retinue(campaign, caller, id_or_name)
    if owner and retinue.owner.id != owner.id:
        raise ActionRejectedError(f"{retinue.name} is not {owner.name}'s. /retinue edit hands a retinue on.")
    return retinue


def _resolve_player_id(campaign: Campaign, caller: Caller, owner: Member | None) -> MemberId:
    """Return the id of `owner`, or of `caller` by default. Only a moderator can act for another player."""
    if not owner or owner.id == caller.member.id:
        return caller.member.id
    require_moderator(campaign, caller, "act for another player")
    return owner.id


def _resolve_default_retinue(campaign: Campaign, owner: MemberId, action: Action) -> Retinue | None:
    if isinstance(action, Undo):
        owned = [retinue for retinue in campaign.retinues.values() if retinue.owner.id == owner]
        return max(owned, key=lambda retinue: retinue.post_game.latest_entry, default=None)
    # Handing on, retiring and bringing back make no sense for a retinue founded on the spot.
    if isinstance(action, EditRetinue) and action.owner:
        raise ActionRejectedError("Say which retinue to hand on, with the retinue option.")
    if isinstance(action, EditRetinue) and action.retired is not None:
        retired = [owned for owned in campaign.retinues.values() if owned.owner.id == owner and owned.retired]
        retinue = retired[-1] if retired and not action.retired else campaign.find_latest_retinue(owner)
        if not retinue:
            raise ActionRejectedError("You have no retinue. For another player's, use the retinue option.")
        return retinue
    return campaign.find_active_retinue(owner)


def resolve_playable_retinue(
    campaign: Campaign,
    caller: Caller,
    id_or_name: int | str | None,
    preconditions: Preconditions,
    owner: Member | None = None,
) -> Retinue | None:
    """Return the retinue for a modal, or None if `owner`, by default `caller`, has not founded one.

    Run the checks that do not depend on the modal's input, so that a rejection comes before it is filled in.
    """
    guards.check_season_token(campaign, preconditions.season_token)
    guards.check_entry_quota(campaign, caller.member.id)
    if id_or_name is None:
        retinue = campaign.find_active_retinue(_resolve_player_id(campaign, caller, owner))
    else:
        retinue = _resolve_named_retinue(campaign, caller, id_or_name)
    if retinue:
        guards.check_post_game(retinue, preconditions.post_game)
        retinue.check_active()
    return retinue


def _resolve_named_retinue(campaign: Campaign, caller: Caller, id_or_name: int | str) -> Retinue:
    retinue = campaign.get_retinue(id_or_name)
    if retinue.owner.id != caller.member.id and not is_moderator(campaign, caller):
        raise ActionRejectedError(
            f"Only a moderator can act for {retinue.name}, which is another player's retinue.\n"
            "Your own buttons are in /treasury, and on your card once you have rolled."
        )
    return retinue
