"""Resolvers for the retinue and the post-game that a payload refers to."""

from bot.ledger import access
from bot.ui.context import ViewContext
from bot.ui.payloads import PostGameRef
from rules.actions import guards
from rules.errors import ActionRejectedError
from rules.model.campaign import Retinue
from rules.model.post_game import PostGame
from rules.model.preconditions import NO_PRECONDITIONS, Preconditions


def resolve_retinue(context: ViewContext, retinue_id: int, preconditions: Preconditions) -> Retinue:
    """Return the retinue with `retinue_id`. Reject a stale payload, or a caller who may not play that retinue."""
    retinue = access.resolve_playable_retinue(context.campaign, context.caller, retinue_id, preconditions)
    assert retinue  # an unknown id is rejected
    return retinue


def resolve_post_game(context: ViewContext, post_game_ref: PostGameRef) -> tuple[Retinue, PostGame]:
    """Return the post-game that `post_game_ref` refers to, which can be an earlier one that is unfinished."""
    campaign = context.campaign
    retinue = campaign.retinues.get(post_game_ref.retinue)
    if retinue:
        for post_game in retinue.post_games:
            if PostGameRef.from_post_game(campaign, retinue, post_game) == post_game_ref:
                return resolve_retinue(context, retinue.id, NO_PRECONDITIONS), post_game
    guards.check_season_token(campaign, post_game_ref.season_token)
    raise ActionRejectedError(
        "That post-game has passed with nothing left open, or its roll was voided. /treasury has today's."
    )
