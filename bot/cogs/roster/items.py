"""Modals and handlers that assign a fighter to an open item, roll for it and resolve it."""

from bot.cogs.pipeline.resolvers import resolve_retinue
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog, ModalRoute, ModalRoutes
from bot.cogs.pipeline.submission import Response, Submission
from bot.cogs.roster.payloads import ChooseFighterPayload, ResolveItemPayload, RollForItemPayload
from bot.ui.context import Interaction, ViewContext, load_view_context
from bot.ui.formatting import ALREADY_MISSED_HINT, MISSES_BATTLE_LABEL, format_pending_action
from bot.ui.modals import (
    ModalValues,
    build_checkbox_field,
    build_modal,
    build_select_field,
    build_text_field,
    format_modal_title,
)
from bot.ui.replies import Modal
from rules import limits
from rules.actions.items import find_item_fighter, get_item_table, get_resolvable_item, get_unassigned_item
from rules.errors import ActionRejectedError
from rules.model.actions import ChooseFighter, Resolve, RollForItem


class ItemsCog(FeatureCog):
    """Open items have no slash command. Their buttons are on cards and in `/treasury`."""

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {RollForItemPayload: roll_for_item}

    @staticmethod
    def get_modal_routes() -> ModalRoutes:
        return {
            ChooseFighterPayload: ModalRoute(build_fighter_modal, choose_fighter),
            ResolveItemPayload: ModalRoute(build_outcome_modal, resolve_item),
            RollForItemPayload: ModalRoute(build_dice_modal, submit_dice_modal),
        }


def build_fighter_modal(payload: ChooseFighterPayload, context: ViewContext) -> Modal:
    retinue = resolve_retinue(context, payload.retinue, payload.build_preconditions())
    item = get_unassigned_item(retinue, payload.item)
    effect = format_pending_action(item)
    post_game = retinue.find_post_game_for_item(item)
    absent_ids = post_game.absent if post_game else ()
    roster = {}
    for fighter in retinue.fighters:
        roster[fighter.id] = f"{fighter.name} (absent from that battle)" if fighter.id in absent_ids else fighter.name
    if roster:
        fields = [
            build_select_field("fighter", "Fighter", effect, options=roster),
            build_text_field("name", "Or one who is not listed", max_length=limits.MAX_NAME_LENGTH),
        ]
    else:
        fields = [build_text_field("name", "Fighter's name", effect, max_length=limits.MAX_NAME_LENGTH)]
    if not item.had_scavengers:
        fields.append(
            build_checkbox_field("nobody", "No survivors", "A fighter who went Out of Action and lived is a survivor.")
        )
    return build_modal(format_modal_title(item.name, retinue), payload, *fields)


async def choose_fighter(payload: ChooseFighterPayload, interaction: Interaction, values: ModalValues) -> Submission:
    fighter_id = values.get_id("fighter")
    fighter_name = values.get_text("name")
    provided_values = [value for value in (fighter_id, fighter_name, values.is_checked("nobody")) if value]
    if len(provided_values) != 1:
        raise ActionRejectedError("Give one answer, and only one: pick a fighter, or type a name.")
    action = ChooseFighter(item=payload.item, fighter=fighter_id or fighter_name or None)
    return Submission(action, payload.retinue, payload.build_preconditions())


def build_outcome_modal(payload: ResolveItemPayload, context: ViewContext) -> Modal:
    retinue = resolve_retinue(context, payload.retinue, payload.build_preconditions())
    item = get_resolvable_item(retinue, payload.item)
    fighter = find_item_fighter(retinue, item)
    effect = format_pending_action(item)
    if item.effect.claim:
        fields = [build_text_field("gear", "What item did you take?", effect, max_length=limits.MAX_NAME_LENGTH)]
        roster = {carrier.id: carrier.name for carrier in retinue.fighters}
        if roster:
            fields.append(build_select_field("carrier", "Who carries it?", "Empty is the Stash.", options=roster))
        fields.append(build_text_field("note", "Anything else to note?", max_length=limits.MAX_NOTE_LENGTH))
    else:
        fields = [build_text_field("note", "Anything lasting to note?", effect, max_length=limits.MAX_NOTE_LENGTH)]
    if fighter:
        misses_battle_field = build_checkbox_field("misses", "Misses the next battle", fighter.name)
        if retinue.find_post_game_for_item(item) is not retinue.post_game:
            misses_battle_field = build_checkbox_field("misses", MISSES_BATTLE_LABEL, ALREADY_MISSED_HINT)
        fields.append(misses_battle_field)
        fields.append(build_checkbox_field("died", "Died", f"{fighter.name} is struck from the roster."))
    return build_modal(format_modal_title(item.name, retinue), payload, *fields)


async def resolve_item(payload: ResolveItemPayload, interaction: Interaction, values: ModalValues) -> Submission:
    action = Resolve(
        item=payload.item,
        note=values.get_text("note"),
        died=values.is_checked("died"),
        misses_battle=values.is_checked("misses"),
        gear=values.get_text("gear"),
        carrier=values.get_id("carrier"),
    )
    return Submission(action, payload.retinue, payload.build_preconditions())


async def roll_for_item(payload: RollForItemPayload, interaction: Interaction) -> Response:
    """Return the roll for the item in `payload`, or a dice modal if the caller may enter table dice."""
    context = await load_view_context(interaction)
    retinue = resolve_retinue(context, payload.retinue, payload.build_preconditions())
    if context.campaign.settings.table_dice or retinue.owner.id != context.caller.member.id:
        return build_dice_modal(payload, context)
    return Submission(RollForItem(item=payload.item), payload.retinue, payload.build_preconditions())


def build_dice_modal(payload: RollForItemPayload, context: ViewContext) -> Modal:
    retinue = resolve_retinue(context, payload.retinue, payload.build_preconditions())
    table = get_item_table(context.campaign.rules, get_resolvable_item(retinue, payload.item))
    hint = f"{table.dice}, one number for each die. Leave it empty for the bot to roll."
    return build_modal(
        format_modal_title(table.name, retinue),
        payload,
        build_text_field("dice", "Dice rolled at the table", hint, max_length=99),
    )


async def submit_dice_modal(payload: RollForItemPayload, interaction: Interaction, values: ModalValues) -> Submission:
    context = await load_view_context(interaction)
    retinue = resolve_retinue(context, payload.retinue, payload.build_preconditions())
    table = get_item_table(context.campaign.rules, get_resolvable_item(retinue, payload.item))
    faces = table.dice.parse_faces(values.get_text("dice")) if values.get_text("dice") else ()
    return Submission(RollForItem(item=payload.item, table_dice=faces), payload.retinue, payload.build_preconditions())
