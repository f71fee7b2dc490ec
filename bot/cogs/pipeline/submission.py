"""The values that a handler returns to change the ledger. A handler cannot record anything itself."""

from collections.abc import Sequence

import discord

from bot.ui.replies import Modal, Reply
from rules.base import FrozenStruct, Member
from rules.model.actions import AnyAction
from rules.model.preconditions import NO_PRECONDITIONS, Preconditions


class Submission(FrozenStruct):
    """An action to record for the interaction's caller."""

    action: AnyAction
    retinue: int | str | None = None  # an id or a typed name; by default, the owner's active retinue
    preconditions: Preconditions = NO_PRECONDITIONS
    owner: Member | None = None  # by default, the caller
    extra_embeds: Sequence[discord.Embed] = ()  # appended to the entry's card
    additional: Sequence[Submission] = ()  # recorded after it in the same commit, all or nothing


class ErasureRequest(FrozenStruct):
    """A request to delete the guild's data, if the hash of its latest entry starts with `head_hash_prefix`."""

    head_hash_prefix: str


type Response = Reply | Modal | Submission | ErasureRequest
