"""`/sell` and the Sell Relics modal."""

from discord.app_commands import command, describe

from bot.cogs.economy.payloads import QuotedSalePayload, SaleModalPayload
from bot.cogs.pipeline.resolvers import resolve_retinue
from bot.cogs.pipeline.respond import handle_action
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog, ModalRoute, ModalRoutes
from bot.cogs.pipeline.submission import Submission
from bot.ui.context import Interaction, ViewContext
from bot.ui.modals import MAX_SELECT_OPTIONS, ModalValues, build_modal, build_select_field, format_modal_title
from bot.ui.options import RETINUE_DESCRIPTION, QuantityOption, RetinueOption
from bot.ui.replies import Modal
from rules.actions.economy import check_sale, get_sale_price, get_sellable_count, get_withheld_crowns
from rules.model.actions import Sell
from rules.text import format_count


class SalesCog(FeatureCog):
    @command()
    @describe(relics="How many Relics to sell", retinue=RETINUE_DESCRIPTION)
    async def sell(self, interaction: Interaction, relics: QuantityOption, retinue: RetinueOption = None) -> None:
        """Sell Relics for Crowns."""
        await handle_action(interaction, Sell(relics=relics), retinue)

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {QuotedSalePayload: submit_quoted_sale}

    @staticmethod
    def get_modal_routes() -> ModalRoutes:
        return {SaleModalPayload: ModalRoute(build_sale_modal, submit_sale_modal)}


def build_sale_modal(payload: SaleModalPayload, context: ViewContext) -> Modal:
    """Build a modal that lists each sellable Relic count with its price. The maximum is preselected."""
    campaign = context.campaign
    retinue = resolve_retinue(context, payload.post_game_ref.retinue, payload.post_game_ref.build_preconditions())
    check_sale(campaign, retinue, 1)
    sellable_count = get_sellable_count(campaign, retinue)
    options = {}
    for relics in (sellable_count, *range(min(sellable_count, MAX_SELECT_OPTIONS) - 1, 0, -1)):
        crowns = get_sale_price(campaign, retinue, relics)
        withheld = get_withheld_crowns(retinue, crowns)
        label = f"{format_count(relics, 'Relic')} for {format_count(crowns, 'Crown')}"
        if withheld:
            label += f", less {withheld:,} owed to the market"
        options[f"{relics} {crowns - withheld}"] = label
    hint = f"You have {format_count(retinue.relics, 'Relic')}. Any that you keep carry over."
    select_field = build_select_field(
        "relics", "How many?", hint, options=options, selected=list(options)[:1], required=True
    )
    modal_payload = SaleModalPayload(post_game_ref=payload.post_game_ref, relics_sold=retinue.post_game.relics_sold)
    return build_modal(format_modal_title("Sell Relics", retinue), modal_payload, select_field)


async def submit_sale_modal(payload: SaleModalPayload, interaction: Interaction, values: ModalValues) -> Submission:
    [selected_value] = values.get_selected("relics")
    relics, crowns = map(int, selected_value.split())
    sale = QuotedSalePayload(
        post_game_ref=payload.post_game_ref, relics_sold=payload.relics_sold, relics=relics, crowns=crowns
    )
    return await submit_quoted_sale(sale, interaction)


async def submit_quoted_sale(sale: QuotedSalePayload, interaction: Interaction) -> Submission:
    """Return the submission for `sale`, with the precondition that the quoted price is unchanged."""
    preconditions = sale.post_game_ref.build_preconditions(relics_sold=sale.relics_sold, crowns=sale.crowns)
    return Submission(Sell(relics=sale.relics), sale.post_game_ref.retinue, preconditions)
