"""Text formatters shared by embeds, modals and queries."""

from rules.model.actions import Order
from rules.model.post_game import PostGame
from rules.model.roster import Effect, OpenItem
from rules.tables.ruleset import Condition
from rules.text import format_list

CONDITION_LABELS: dict[Condition, str] = {
    "misses battle": "misses the next battle",
    "Sa -1": "has Sa −1 until the next battle starts",
}
# For an absence that is recorded after the retinue has played again.
MISSES_BATTLE_LABEL = "Misses the coming battle"
ALREADY_MISSED_HINT = "Leave out anyone who has already sat a battle out for this."
_MIN_SNOWFLAKE = 10**9  # a placeholder id has at most nine digits
_OUTCOME_LABELS = {"won": "a win", "lost": "a loss", "drew": "a draw"}


def format_post_game(post_game: PostGame) -> str:
    """Return a label that identifies `post_game` by its battle."""
    battle = post_game.battle
    if not battle:
        return "Before the season's first battle"
    return f"Post-game of #{battle.entry}, {battle.result.location or _OUTCOME_LABELS[battle.result.outcome]}"


def format_battle_reference(post_game: PostGame, season: int) -> str:
    """Return the entry number of `post_game`, with its season if that is not `season`."""
    if post_game.battle and post_game.battle.season != season:
        return f"#{post_game.id} of season {post_game.battle.season}"
    return f"#{post_game.id}"


def format_order(order: Order) -> str:
    if order.quantity == 1:
        return order.item
    return f"{order.quantity:,} × {order.item}"


def format_effect(effect: Effect) -> str:
    """Return `effect` as a verb phrase to follow a fighter's name."""
    parts = []
    if effect.experience:
        parts.append(f"gains +{effect.experience} Experience")
    if effect.condition:
        parts.append(CONDITION_LABELS[effect.condition])
    if effect.roll_on:
        parts.append(f"rolls on the {effect.roll_on}")
    if effect.ordeal:
        parts.append(effect.ordeal)
    return format_list(parts)


def format_pending_action(item: OpenItem) -> str:
    """Return the action that `item` still requires."""
    if item.effect.claim:
        return f"Take {item.effect.claim}"
    subject = item.fighter.name if item.fighter else "One surviving fighter"
    return f"{subject} {format_effect(item.effect)}"


def is_discord_id(member_id: int) -> bool:
    """Return whether `member_id` is a snowflake, and not the small placeholder id of a forgotten member."""
    return member_id >= _MIN_SNOWFLAKE
