"""Button and modal payloads of the economy feature. Tags and field order are a stored format."""

from bot.ui.custom_ids import ComponentPayload
from bot.ui.payloads import PostGameRef


class SaleModalPayload(ComponentPayload, tag="sales"):
    """Payload of the Sell Relics button and modal. The prices are valid while `relics_sold` is unchanged."""

    post_game_ref: PostGameRef
    relics_sold: int = 0


class QuotedSalePayload(ComponentPayload, tag="sell"):
    """Payload that sells `relics` for `crowns`, if the post-game's `relics_sold` is unchanged."""

    post_game_ref: PostGameRef
    relics_sold: int
    relics: int
    crowns: int


class RollMarketPayload(ComponentPayload, tag="market"):
    """Payload of the button that makes the Shadow Market roll."""

    post_game_ref: PostGameRef


class BuyOfferPayload(ComponentPayload, tag="buy"):
    """Payload that buys, for `crowns`, the order that prompted the Shadow Market roll in entry `market`."""

    post_game_ref: PostGameRef
    market: int
    crowns: int


class BuyGearPayload(ComponentPayload, tag="gear"):
    """Payload of the Buy button and modal."""

    post_game_ref: PostGameRef
    is_at_market: bool = False  # not read, but cards already posted have it at this index
    last_seen_entry: int | None = None  # the latest entry number when the modal opened


class UpkeepPayload(ComponentPayload, tag="upkeep"):
    """Payload of the Upkeep button and modal."""

    post_game_ref: PostGameRef
    last_seen_entry: int | None = None  # the latest entry number when the modal opened
