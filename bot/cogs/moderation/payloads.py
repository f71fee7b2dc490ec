"""Button and modal payloads of the moderation feature. Tags and field order are a stored format."""

from bot.ui.custom_ids import ComponentPayload
from bot.ui.payloads import SeasonPagePayload
from rules.model.actions import Fix, Restore, Void


class AuditPagePayload(SeasonPagePayload, tag="audit"):
    start: int


class FindingDetailsPayload(SeasonPagePayload, tag="look"):
    """Opens the findings of one entry in the review queue."""

    entry: int


class ShowLuckPayload(SeasonPagePayload, tag="show luck"):
    """Opens the luck pages in a message of their own, so that the audit stays in view."""

    start: int


class LuckPagePayload(SeasonPagePayload, tag="luck"):
    start: int


class MarkReviewedPayload(ComponentPayload, tag="fine"):
    season_token: int
    entry: int


class RepairPayload(ComponentPayload, tag="repair"):
    """Submits a precomputed repair: an audit suggestion or a settlement."""

    season_token: int
    repair: Void | Restore | Fix
    last_seen_entry: int | None = None  # the latest entry when the button was shown
    unamended: tuple[int, ...] = ()  # as in `Preconditions`
