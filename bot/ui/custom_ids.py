"""Serialization of button and modal payloads to and from a `custom_id`.

A custom id is the packed payload in base64. If that is too long, the ledger stores the packed payload for a week, and
the id is `held:` and its hash. A modal's id ends with a dot and a nonce. Base64 has neither `:` nor `.`.
"""

import base64
import hashlib
import secrets
from collections.abc import Collection, Iterable

import msgspec

from bot.ledger.service import LedgerService
from rules.base import FrozenStruct
from rules.errors import ActionRejectedError

_MAX_CUSTOM_ID_LENGTH = 100
_STORED_PREFIX = "held:"


class ComponentPayload(FrozenStruct, array_like=True):
    """The state of a button or modal. It is packed as its tag, followed by its fields in order."""

    @property
    def custom_id(self) -> str:
        custom_id, _ = _pack_payload(self, max_length=_MAX_CUSTOM_ID_LENGTH)
        return custom_id


def build_modal_id(payload: ComponentPayload) -> tuple[str, dict[str, bytes]]:
    """Return a unique custom id for `payload`, and any data that the ledger must store for it.

    The id is unique because mobile clients restore a modal's previous values when they see its id again.
    """
    nonce = "." + secrets.token_urlsafe(6)
    custom_id, stored_payloads = _pack_payload(payload, max_length=_MAX_CUSTOM_ID_LENGTH - len(nonce))
    return custom_id + nonce, stored_payloads


def collect_oversized_payloads(payloads: Iterable[ComponentPayload]) -> dict[str, bytes]:
    """Return the `payloads` that the ledger must store before their buttons are shown, packed and by key."""
    contents: dict[str, bytes] = {}
    for payload in payloads:
        _, stored_payloads = _pack_payload(payload, max_length=_MAX_CUSTOM_ID_LENGTH)
        contents.update(stored_payloads)
    return contents


def encode_payload(payload: ComponentPayload) -> str:
    """Return `payload` in the encoding that `decode_payload` reads, with no length limit."""
    values = [payload.__struct_config__.tag, *msgspec.structs.astuple(payload)]
    # msgspec encodes every field of an array-like struct, but decodes a missing trailing field as its default.
    for default in reversed(payload.__struct_defaults__):
        if values[-1] != default:
            break
        values.pop()
    return base64.b64encode(msgspec.msgpack.encode(values)).decode()


def _pack_payload(payload: ComponentPayload, max_length: int) -> tuple[str, dict[str, bytes]]:
    encoded = encode_payload(payload)
    if len(encoded) <= max_length:
        return encoded, {}
    contents = base64.b64decode(encoded)
    key = hashlib.sha256(contents).hexdigest()[:32]
    return _STORED_PREFIX + key, {key: contents}


async def resolve_custom_id(ledger: LedgerService, guild: int, custom_id: str) -> str:
    """Return `custom_id` for `decode_payload`: without its nonce, and with a stored payload loaded from `ledger`."""
    custom_id, _, _nonce = custom_id.partition(".")
    if not custom_id.startswith(_STORED_PREFIX):
        return custom_id
    contents = await ledger.get_stored_payload(guild, custom_id.removeprefix(_STORED_PREFIX))
    if contents is None:
        raise ActionRejectedError("That has expired, so nothing was recorded. Use the slash command again.")
    return base64.b64encode(contents).decode()


def decode_payload(custom_id: str, payload_types: Collection[type[ComponentPayload]]) -> ComponentPayload:
    """Return the payload encoded in `custom_id`. Reject it unless its type is in `payload_types`."""
    types_by_tag = {payload_type.__struct_config__.tag: payload_type for payload_type in payload_types}
    try:
        contents = base64.b64decode(custom_id)
        tag = msgspec.msgpack.decode(contents)[0]
        return msgspec.msgpack.decode(contents, type=types_by_tag[tag])
    except ValueError, LookupError, TypeError, msgspec.DecodeError:
        raise ActionRejectedError(
            "That button is not one that this Warchest knows. Use the slash command instead."
        ) from None
