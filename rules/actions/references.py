"""Resolution of the names in an action to ids, so that a replay finds the same objects under any name."""

from msgspec.structs import replace

from rules.actions.gear import select_source
from rules.model.actions import (
    AddGear,
    AdvanceFighter,
    AnyAction,
    Buy,
    EditFighter,
    Give,
    MoveGear,
    RemoveFighter,
    RemoveGear,
    VisitMarket,
)
from rules.model.context import RuleContext


def resolve_references(action: AnyAction, context: RuleContext) -> AnyAction:
    """Return `action` with ids for its fighter, its recipient and the holder of its item."""
    if isinstance(action, Buy | VisitMarket) and action.order and action.order.fighter is not None:
        fighter = context.retinue.get_fighter(action.order.fighter)
        return replace(action, order=replace(action.order, fighter=fighter.id))
    if isinstance(action, EditFighter | RemoveFighter | AdvanceFighter | AddGear | MoveGear):
        if action.fighter is not None:
            action = replace(action, fighter=context.retinue.get_fighter(action.fighter).id)
    elif isinstance(action, Give):
        action = replace(action, recipient=context.campaign.get_retinue(action.recipient).id)
    if isinstance(action, MoveGear | RemoveGear | Give):
        return select_source(context.retinue, action)
    return action
