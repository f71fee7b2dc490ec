"""The request and result types of the ledger service."""

from collections.abc import Collection
from datetime import datetime

from rules.base import FrozenStruct, Member
from rules.errors import ActionRejectedError
from rules.model.actions import AnyAction
from rules.model.campaign import Campaign
from rules.model.effective_entry import EffectiveEntry
from rules.model.preconditions import NO_PRECONDITIONS, Preconditions


class Caller(FrozenStruct):
    member: Member
    roles: Collection[int] = ()
    can_manage_guild: bool = False


class ActionRequest(FrozenStruct):
    guild_id: int
    interaction_id: int
    at: datetime
    caller: Caller
    action: AnyAction
    retinue: int | str | None = None  # an id or a typed name; by default, the owner's active retinue
    owner: Member | None = None  # by default, the caller
    preconditions: Preconditions = NO_PRECONDITIONS
    channel_id: int | None = None  # the channel in which the entry's card must be posted
    additional: tuple[ActionRequest, ...] = ()  # recorded after it in the same commit, all or nothing
    is_additional: bool = False  # only an interaction's first entry stores the interaction id


class SubmitResult(FrozenStruct):
    """The result of a request whose entry was written."""

    record: EffectiveEntry
    campaign: Campaign  # the state immediately after the entry
    # Set if the request was rejected, in which case the entry stores only the dice that it rolled.
    rejection: ActionRejectedError | None = None
    previous_campaign: Campaign | None = None  # the state immediately before the entry; set by the write queue
    additional: tuple[SubmitResult, ...] = ()  # the results of `ActionRequest.additional`


class DuplicateInteractionError(Exception):
    """Raised for an interaction that was already delivered."""
