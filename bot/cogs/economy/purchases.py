"""`/buy`, `/market` and their buttons: gear, and the Shadow Market."""

from discord.app_commands import command, describe
from msgspec.structs import replace

from bot.cogs.economy.embeds import format_market_terms
from bot.cogs.economy.payloads import BuyGearPayload, BuyOfferPayload, RollMarketPayload
from bot.cogs.gear.options import PurchaseOption
from bot.cogs.pipeline.resolvers import resolve_retinue
from bot.cogs.pipeline.respond import respond_to_interaction
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog, ModalRoute, ModalRoutes
from bot.cogs.pipeline.submission import Submission
from bot.ledger import access
from bot.ui.context import Interaction, ViewContext, get_caller, get_campaign, load_view_context
from bot.ui.modals import (
    ModalField,
    ModalValues,
    build_checkbox_field,
    build_modal,
    build_number_field,
    build_radio_field,
    build_select_field,
    build_text_field,
    format_modal_title,
)
from bot.ui.options import (
    MODIFIER_DESCRIPTION,
    RETINUE_DESCRIPTION,
    AmountOption,
    ModifierOption,
    OptionalFighterOption,
    QuantityOption,
    RetinueOption,
)
from bot.ui.replies import Modal
from rules import limits
from rules.actions.market import build_order, get_market_offer, has_listed_market_items, is_listed_for_market
from rules.base import FrozenStruct
from rules.errors import ActionRejectedError
from rules.model.actions import Buy, FighterChoice, VisitMarket
from rules.model.campaign import Campaign
from rules.model.post_game import MarketVisit
from rules.model.preconditions import NO_PRECONDITIONS, ConfirmationTopic, Preconditions
from rules.tables.dice import parse_table_dice
from rules.text import format_count


class _PurchaseDraft(FrozenStruct):
    """A purchase as entered. The price list supplies a `price` or a `shadow_market` that is None."""

    item: str
    price: int | None
    quantity: int
    fighter: FighterChoice | None
    shadow_market: bool | None


class PurchasesCog(FeatureCog):
    @command()
    @describe(
        dice="Dice rolled at the table: two, and a third for a surcharge or swindle",
        modifier=MODIFIER_DESCRIPTION,
        retinue=RETINUE_DESCRIPTION,
    )
    async def market(
        self,
        interaction: Interaction,
        dice: str | None = None,
        modifier: ModifierOption = 0,
        retinue: RetinueOption = None,
    ) -> None:
        """Make this post-game's Shadow Market roll."""
        await respond_to_interaction(interaction, visit_market(interaction, dice, modifier, retinue), public=True)

    @command()
    @describe(
        item="What you are buying",
        price="The price of one, unless it is on the price list",
        fighter="Who carries it, if not the Stash",
        quantity="How many",
        shadow_market="It is a Shadow Market item",
        retinue=RETINUE_DESCRIPTION,
    )
    async def buy(
        self,
        interaction: Interaction,
        item: PurchaseOption,
        price: AmountOption | None = None,
        fighter: OptionalFighterOption = None,
        quantity: QuantityOption = 1,
        shadow_market: bool | None = None,
        retinue: RetinueOption = None,
    ) -> None:
        """Buy gear."""
        draft = _PurchaseDraft(item=item, price=price, quantity=quantity, fighter=fighter, shadow_market=shadow_market)
        preconditions = (
            NO_PRECONDITIONS if shadow_market is None else Preconditions(answered=(ConfirmationTopic.SOURCE,))
        )
        await respond_to_interaction(
            interaction, submit_purchase(interaction, draft, retinue, preconditions), public=True
        )

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {RollMarketPayload: roll_market, BuyOfferPayload: buy_offer}

    @staticmethod
    def get_modal_routes() -> ModalRoutes:
        return {BuyGearPayload: ModalRoute(build_purchase_modal, submit_purchase_modal)}


async def roll_market(payload: RollMarketPayload, interaction: Interaction) -> Submission:
    return Submission(VisitMarket(), payload.post_game_ref.retinue, payload.post_game_ref.build_preconditions())


async def visit_market(interaction: Interaction, dice: str | None, modifier: int, retinue: str | None) -> Submission:
    return Submission(VisitMarket(modifier=modifier, table_dice=parse_table_dice(dice)), retinue)


def build_purchase_modal(payload: BuyGearPayload, context: ViewContext) -> Modal:
    retinue = resolve_retinue(context, payload.post_game_ref.retinue, payload.post_game_ref.build_preconditions())
    has_price_list = bool(context.campaign.price_list)
    price_hint = "Leave it empty for an item on the price list." if has_price_list else "The listed price of one."
    price_hint += f" You have {format_count(retinue.crowns, 'Crown')}."
    roster = {fighter.id: fighter.name for fighter in retinue.fighters}
    fighter_fields = []
    if roster:
        fighter_fields.append(build_select_field("fighter", "Who carries it, if not the Stash?", options=roster))
    return build_modal(
        format_modal_title("Buy", retinue),
        BuyGearPayload(post_game_ref=payload.post_game_ref, last_seen_entry=context.campaign.last_entry_number),
        build_text_field("item", "Item", max_length=limits.MAX_NAME_LENGTH, required=True),
        build_number_field("price", "Price", price_hint, required=not has_price_list),
        *fighter_fields,
        _build_source_field(context.campaign, retinue.post_game.market),
        build_number_field("quantity", "Quantity", value=1),
    )


def _build_source_field(campaign: Campaign, market: MarketVisit | None) -> ModalField:
    """Build the field for an item's source: required while `market` has an allowance, unless the price list says."""
    has_sources = has_listed_market_items(campaign)
    if not market:
        hint = "Not rolled yet. Ticking this makes the roll, and buys nothing until you have seen it."
    elif not market.allowance:
        hint = "Nothing more can be bought there this post-game."
    else:
        hint = f"Shadow Market: {format_market_terms(market.allowance, market.surcharge)}."
        if not has_sources:
            options = {"market": "Shadow Market", "ordinary": "Ordinary gear"}
            return build_radio_field("source", "Where is it from?", hint, options=options)
    label = "Unlisted, and from the Shadow Market" if has_sources else "From the Shadow Market"
    return build_checkbox_field("shadow_market", label, hint)


async def submit_purchase_modal(payload: BuyGearPayload, interaction: Interaction, values: ModalValues) -> Submission:
    source = values.get_text("source")
    draft = _PurchaseDraft(
        item=values.get_text("item"),
        price=values.parse_amount("price", "The price", unit="Crown") if values.get_text("price") else None,
        quantity=values.parse_amount("quantity", "The quantity") if values.get_text("quantity") else 1,
        fighter=values.get_id("fighter"),
        shadow_market=source == "market" if source else values.is_checked("shadow_market") or None,
    )
    # With sources on the price list, the modal does not ask for one, so an unlisted item gets the question.
    is_source_answered = bool(source) or not has_listed_market_items(await get_campaign(interaction))
    preconditions = replace(
        payload.post_game_ref.build_preconditions(last_seen_entry=payload.last_seen_entry),
        answered=(ConfirmationTopic.SOURCE,) if is_source_answered else (),
    )
    return await submit_purchase(interaction, draft, payload.post_game_ref.retinue, preconditions)


async def submit_purchase(
    interaction: Interaction, draft: _PurchaseDraft, retinue_ref: int | str | None, preconditions: Preconditions
) -> Submission:
    """Return the submission for `draft`. The first Shadow Market attempt only makes the market roll."""
    campaign = await get_campaign(interaction)
    order = build_order(campaign, draft.item, price=draft.price, quantity=draft.quantity, fighter=draft.fighter)
    shadow_market = is_listed_for_market(campaign, order.item) if draft.shadow_market is None else draft.shadow_market
    purchase = Buy(order=order, shadow_market=shadow_market)
    if purchase.shadow_market:
        retinue = access.resolve_playable_retinue(campaign, get_caller(interaction), retinue_ref, preconditions)
        market = retinue.post_game.market if retinue else None
        # A modal opened before the market roll did not display its terms, so it must not buy at them.
        if not market or (preconditions.seen is not None and market.entry > preconditions.seen):
            return Submission(VisitMarket(order=purchase.order), retinue_ref, preconditions)
    return Submission(purchase, retinue_ref, preconditions)


async def buy_offer(payload: BuyOfferPayload, interaction: Interaction) -> Submission:
    """Return the submission that buys the order that prompted the market roll, at the price in `payload`."""
    post_game_ref = payload.post_game_ref
    retinue = resolve_retinue(
        await load_view_context(interaction), post_game_ref.retinue, post_game_ref.build_preconditions()
    )
    market = retinue.post_game.market
    if not market or market.entry != payload.market:
        raise ActionRejectedError("That market roll was voided. /treasury has today's buttons.")
    order = get_market_offer(market)
    if not order:
        raise ActionRejectedError(
            "That offer is gone: it is already bought, or the allowance is used up. See /treasury."
        )
    if order.fighter is not None and not retinue.find_fighter(order.fighter):
        order = replace(order, fighter=None)  # they have left the roster since the roll
    purchase = Buy(order=order, shadow_market=True, offered=True)
    return Submission(purchase, post_game_ref.retinue, post_game_ref.build_preconditions(crowns=-payload.crowns))
