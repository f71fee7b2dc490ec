"""The Casualties buttons and modal, which record or roll the outcomes of fighters who went Out of Action."""

from bot.cogs.pipeline.resolvers import resolve_post_game
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog, ModalRoute, ModalRoutes
from bot.cogs.pipeline.submission import Submission
from bot.cogs.roster.payloads import CasualtiesPayload, RollCasualtiesPayload
from bot.ui.context import Interaction, ViewContext, load_view_context
from bot.ui.formatting import ALREADY_MISSED_HINT, MISSES_BATTLE_LABEL
from bot.ui.modals import ModalValues, build_checkbox_group_field, build_modal, build_text_field, format_modal_title
from bot.ui.replies import Modal
from rules import limits
from rules.actions.aftermath import get_pending_casualties
from rules.model.actions import Casualty, RecordCasualties, RollCasualties
from rules.model.preconditions import Preconditions

_MAX_FIGHTERS_PER_MODAL = 3  # a modal holds five fields, and two are checkbox groups


class CasualtiesCog(FeatureCog):
    """Casualties have no slash command. Their buttons are on the post-game's card and in `/treasury`."""

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {RollCasualtiesPayload: submit_casualty_roll}

    @staticmethod
    def get_modal_routes() -> ModalRoutes:
        return {CasualtiesPayload: ModalRoute(build_casualties_modal, submit_casualties_modal)}


def build_casualties_modal(payload: CasualtiesPayload, context: ViewContext) -> Modal:
    """Build a modal with a text input per fighter, and checkboxes for death and missing the next battle."""
    retinue, post_game = resolve_post_game(context, payload.post_game_ref)
    pending_fighters = get_pending_casualties(retinue, post_game)
    names = {fighter.id: fighter.name for fighter in pending_fighters[:_MAX_FIGHTERS_PER_MODAL]}
    hint = "What the Casualty Table gave. Leave it empty if nothing lasts."
    title = (
        "Casualties" if len(names) == len(pending_fighters) else f"Casualties, {len(names)} of {len(pending_fighters)}"
    )
    misses_battle_field = build_checkbox_group_field("misses", "Misses the next battle", options=names)
    if post_game is not retinue.post_game:
        misses_battle_field = build_checkbox_group_field(
            "misses", MISSES_BATTLE_LABEL, ALREADY_MISSED_HINT, options=names
        )
    return build_modal(
        format_modal_title(title, retinue),
        CasualtiesPayload(post_game_ref=payload.post_game_ref, fighters=tuple(names)),
        *(
            build_text_field(f"fighter {fighter}", name, hint, max_length=limits.MAX_NOTE_LENGTH)
            for fighter, name in names.items()
        ),
        misses_battle_field,
        build_checkbox_group_field("died", "Died", "They are struck from the roster.", options=names),
    )


async def submit_casualties_modal(
    payload: CasualtiesPayload, interaction: Interaction, values: ModalValues
) -> Submission:
    retinue, post_game = resolve_post_game(await load_view_context(interaction), payload.post_game_ref)
    outcomes = tuple(
        Casualty(
            fighter=fighter,
            note=values.get_text(f"fighter {fighter}"),
            died=fighter in values.get_ids("died"),
            misses_battle=fighter in values.get_ids("misses"),
        )
        for fighter in payload.fighters
    )
    return Submission(RecordCasualties(post_game=post_game.key, outcomes=outcomes), retinue.id)


async def submit_casualty_roll(payload: RollCasualtiesPayload, interaction: Interaction) -> Submission:
    context = await load_view_context(interaction)
    retinue, post_game = resolve_post_game(context, payload.post_game_ref)
    preconditions = Preconditions(season_token=context.campaign.season_token)
    return Submission(RollCasualties(post_game=post_game.key), retinue.id, preconditions)
