"""Reply types and embed builders for interaction responses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from hashlib import blake2b
from io import BytesIO
from typing import Any, NamedTuple

import discord
import msgspec

from bot.ui.custom_ids import ComponentPayload, build_modal_id
from bot.ui.markdown import (
    MAX_DESCRIPTION_LENGTH,
    MAX_MESSAGE_ELEMENTS,
    count_elements,
    escape_markdown,
    format_label,
    get_utf16_length,
    join_within_limit,
)
from rules.text import replace_emoji_codes

# Discord's limits for one message.
MAX_EMBEDS = 10
_MAX_TOTAL_EMBED_LENGTH = 6000
_MAX_CONTENT_LENGTH = 2000


class EmbedColor(IntEnum):
    """The accent color of an embed."""

    PLAIN = 0x8A93A2
    REWARD = 0x3BA273
    TREASURY = 0x4F8FD9
    BONUS = 0xF0B232
    MISHAP = 0xD83C3E
    MARKET = 0x8E6BD0
    MODERATION = 0xE07B39


class Button(NamedTuple):
    label: str
    payload: ComponentPayload
    style: discord.ButtonStyle = discord.ButtonStyle.secondary


class Attachment(NamedTuple):
    name: str
    data: bytes
    description: str | None = None


@dataclass(slots=True)
class Reply:
    """A message, and any that follow it."""

    embeds: Sequence[discord.Embed]
    buttons: Sequence[Button] = ()
    file: Attachment | None = None
    public: bool = False
    # The line above the embeds, escaped unless it is `Markup`. By default, the first embed's opening.
    content: str | None = None
    is_update: bool = False  # it replaces the message whose button was pressed, which keeps its visibility
    followups: Sequence[Reply] = ()  # further messages, each sent only if the previous one was
    mentions: Sequence[int] = ()  # the ids of the members whom a mention in `content` notifies

    def compute_digest(self) -> int:
        """Return a signed 64-bit hash of the text and buttons, which is stable across restarts."""
        embeds = [(embed.title, embed.description, embed.footer.text) for embed in self.embeds]
        buttons = [(button.label, button.payload, button.style.value) for button in self.buttons]
        encoded = msgspec.msgpack.encode((self.content, embeds, buttons), enc_hook=str)
        return int.from_bytes(blake2b(encoded, digest_size=8).digest(), signed=True)

    def build_send_kwargs(self) -> dict[str, Any]:
        """Return discord.py's keyword arguments for sending this reply as a new message."""
        message = self._build_text_kwargs()
        if self.buttons:
            message["view"] = self._build_view()
        if self.mentions:
            users = [discord.Object(member_id) for member_id in self.mentions]
            message["allowed_mentions"] = discord.AllowedMentions(
                everyone=False, users=users, roles=False, replied_user=False
            )
        if self.file:
            message["files"] = self._build_files()
        return message

    def build_edit_kwargs(self) -> dict[str, Any]:
        """Return discord.py's keyword arguments for replacing a whole message with this reply."""
        return self._build_text_kwargs() | {"view": self._build_view(), "attachments": self._build_files()}

    def _build_text_kwargs(self) -> dict[str, Any]:
        """Return `content` and `embeds`. Content is always set, because disabling link previews hides embeds."""
        if self.content is not None:
            return {"content": _truncate_content(escape_markdown(self.content)), "embeds": self.embeds}
        first, *others = self.embeds
        if _is_text_only(first):
            return {"content": first.description, "embeds": others}
        summary = first.title or first.description or ""
        return {"content": _truncate_content(summary.partition("\n")[0]), "embeds": self.embeds}

    def _build_view(self) -> discord.ui.View:
        view = discord.ui.View(timeout=None)
        for label, payload, style in self.buttons:
            view.add_item(discord.ui.Button(label=format_label(label, 80), custom_id=payload.custom_id, style=style))
        view.stop()  # presses are routed by custom id, so discord.py need not store the view
        return view

    def _build_files(self) -> list[discord.File]:
        if not self.file:
            return []
        return [discord.File(BytesIO(self.file.data), self.file.name, description=self.file.description)]


def _is_text_only(embed: discord.Embed) -> bool:
    """Return whether `embed` has only a description that fits in a message's content."""
    if embed.title or embed.footer or embed.author or embed.image or embed.fields:
        return False
    return get_utf16_length(embed.description or "") <= _MAX_CONTENT_LENGTH


def _truncate_content(line: str) -> str:
    """Truncate the markdown `line` to fit a message's content, even if each character counts as two."""
    max_length = _MAX_CONTENT_LENGTH // 2
    if len(line) <= max_length:
        return line
    return line[: max_length - 1].rstrip("\\") + "…"


class Modal(discord.ui.Modal):
    """A modal routed by its payload. Build one with `modals.build_modal`."""

    def __init__(self, title: str, payload: ComponentPayload) -> None:
        custom_id, self.stored_payloads = build_modal_id(payload)
        super().__init__(title=title, custom_id=custom_id)


def build_embed(
    title: str, *lines: str, color: EmbedColor = EmbedColor.PLAIN, footer: str | None = None
) -> discord.Embed:
    """Build an embed from `title` and `lines`, which are escaped unless they are `Markup`."""
    embed = discord.Embed(title=escape_markdown(title) or None, description=join_within_limit(lines), colour=int(color))
    return embed.set_footer(text=replace_emoji_codes(footer)) if footer else embed


def build_notice(text: str) -> Reply:
    """Build a private reply that shows `text` literally."""
    return Reply([build_embed("", *text.splitlines())])


def take_embeds_within_limit(embeds: Iterable[discord.Embed]) -> list[discord.Embed]:
    """Return the leading `embeds` that fit in one message."""
    accepted_embeds: list[discord.Embed] = []
    remaining_length = _MAX_TOTAL_EMBED_LENGTH
    remaining_elements = MAX_MESSAGE_ELEMENTS
    for embed in embeds:
        remaining_length -= _get_embed_length(embed)
        remaining_elements -= count_elements(embed.description or "")
        if remaining_length < 0 or (accepted_embeds and remaining_elements < 0) or len(accepted_embeds) == MAX_EMBEDS:
            break
        accepted_embeds.append(embed)
    return accepted_embeds


def get_remaining_length(other: discord.Embed) -> int:
    """Return the maximum length of an embed that shares a message with `other`."""
    return min(MAX_DESCRIPTION_LENGTH, _MAX_TOTAL_EMBED_LENGTH - _get_embed_length(other))


def _get_embed_length(embed: discord.Embed) -> int:
    return sum(
        get_utf16_length(text or "") for text in (embed.title, embed.description, embed.footer.text, embed.author.name)
    )
