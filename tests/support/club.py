"""A SimCord guild with member-level helpers. Every response is validated against Discord's limits."""

import re
from contextlib import asynccontextmanager

import discord
from simcord.actors import _component_interaction

from bot.client import WarchestBot
from bot.ledger.service import LedgerService
from tests.support import discord_limits

HOUR = 3600
DAY = 24 * HOUR
WEEK = 7 * DAY
_UPDATE_MESSAGE_TYPE = 7  # the type of an initial response that edits the pressed message


def get_embed_text(embeds):
    """Return the text of `embeds`, without markdown escapes or emphasis."""
    parts = (part for e in embeds for part in (e.author.name, e.title, e.description, e.footer.text) if part)
    return unescape_markdown("\n".join(parts))


def unescape_markdown(markdown):
    markdown = re.sub(r"^(###|-#) |^`(#\d+)`", lambda match: match[2] or "", markdown, flags=re.MULTILINE)
    return re.sub(r"\\(\W|_)|\*\*", lambda match: match[1] or "", markdown).replace("\u200b", "")


def get_message_text(message):
    """Return the plain text of `message`, omitting content that only repeats the start of its first embed."""
    embeds = message.embeds
    if embeds and (embeds[0].title or embeds[0].description).startswith(message.content.removesuffix("…")):
        return get_embed_text(embeds)
    return "\n".join(filter(None, [unescape_markdown(message.content), get_embed_text(embeds)]))


def _get_button_labels(message):
    return [button["label"] for row in message.components for button in row["components"]]


def _is_redraw_request(request):
    return request.method == "PATCH" and request.path.startswith("/channels/")


def _is_edit_request(request):
    return request.method == "PATCH" or (
        request.path.endswith("/callback") and request.json["type"] == _UPDATE_MESSAGE_TYPE
    )


class CapturedResponse:
    """The response to an interaction. Its messages are live references that reflect later edits."""

    def __init__(self, member, result, requests, pressed=None):
        self.member, self.result = member, result
        # The outbox's background edits of other cards are not part of the response.
        self.requests = requests = [request for request in requests if not _is_redraw_request(request)]
        self.pressed_message = pressed  # the message whose button started this interaction or opened its modal
        self.modal = result.modal
        self.updated_message = None  # the pressed message, if the response edited it
        initial = result.response
        if initial and pressed and initial.id == pressed.id:
            # After a deferral, SimCord gives the pressed message as the response whether or not it was edited.
            initial = self.updated_message = initial if any(map(_is_edit_request, requests)) else None
        self.messages = [message for message in (initial, *result.followups) if message]
        self._original_buttons = {
            button["label"]: (message, button["custom_id"])
            for message in self.messages
            for row in message.components
            for button in row["components"]
        }
        if self.modal:
            discord_limits.check_modal(self.modal)
        for message in self.messages:
            discord_limits.check_content(message.content)
            discord_limits.check_embeds(message.embeds)
            discord_limits.check_buttons(message.components)

    def __contains__(self, substring):
        return substring in self.text

    def __repr__(self):
        return repr(self.modal or self.text)

    @property
    def embeds(self):
        return [embed for message in self.messages for embed in message.embeds]

    @property
    def text(self):
        return "\n".join(map(get_message_text, self.messages))

    @property
    def is_private(self):
        return bool(self.messages) and all(message.ephemeral for message in self.messages)

    @property
    def is_public(self):
        return bool(self.messages) and not any(message.ephemeral for message in self.messages)

    @property
    def entry_number(self):
        """The new entry's number, from the footer of the second embed of an update, or else of the first embed."""
        assert self.is_public, self.text
        embed = self.updated_message.embeds[1] if self.updated_message else self.embeds[0]
        return int(re.fullmatch(r"#(\d+) · [0-9a-f]{12}", embed.footer.text)[1])

    @property
    def buttons(self):
        """The button labels of the updated message, or else of the last message."""
        return _get_button_labels(self.updated_message or self.messages[-1])

    @property
    def fields(self):
        return {label["component"]["custom_id"]: label["component"] for label in self.modal["components"]}

    def get_selected_labels(self, field):
        return [option["label"] for option in self.fields[field]["options"] if option.get("default")]

    async def read_files(self):
        return [await attachment.read() for message in self.messages for attachment in message.attachments]

    async def press(self, label, by=None):
        """Press button `label` on the updated message if it is there, otherwise on the last message.

        If a redraw has removed the button, press it as a client does that has yet to receive the edit.
        """
        member = by or self.member
        message = self.updated_message if self.updated_message and label in self.buttons else self.messages[-1]
        if label not in _get_button_labels(message) and label in self._original_buttons:
            message, custom_id = self._original_buttons[label]
            stored_message = member.club.env.backend.get_message(message.channel_id, message.id)
            data = {"custom_id": custom_id, "component_type": discord.ComponentType.button.value}
            interaction = _component_interaction(member.actor, stored_message, data)
            return await member.run_interaction(interaction, pressed=message)
        return await member.run_interaction(member.actor.click(message, label=label), pressed=message)

    async def choose_battle(self, entry_number):
        """Answer "Which battle?" with the battle that entry `entry_number` opened."""
        [label] = (label for label in self.buttons if label.startswith(f"#{entry_number} "))
        return await self.press(label)

    async def submit(self, **answers):
        """Submit the modal with `answers`. Select menu answers are option labels, not values."""
        for name, answer in answers.items():
            if options := self.fields[name].get("options"):
                values = {option["label"]: option["value"] for option in options}
                answers[name] = [values[label] for label in ([answer] if isinstance(answer, str) else answer)]
                if self.fields[name]["type"] == discord.ComponentType.radio_group.value:
                    [answers[name]] = answers[name]
            elif isinstance(answer, ClubMember | list):
                answers[name] = [member.actor for member in ([answer] if isinstance(answer, ClubMember) else answer)]
        return await self.member.run_interaction(
            self.member.actor.submit_modal(self.result, answers), pressed=self.pressed_message
        )


class ClubMember:
    def __init__(self, club, actor):
        self.club, self.actor, self.id = club, actor, actor.id

    async def __call__(self, command, /, *, rolling=(), channel=None, **options):
        self.club.dice.queue_faces(*rolling)
        options = {name: value.actor if isinstance(value, ClubMember) else value for name, value in options.items()}
        return await self.run_interaction(self.actor.slash(channel or self.club.channel, command, **options))

    async def run_interaction(self, interaction, pressed=None):
        request_count = len(self.club.env.http_requests)
        result = await interaction
        return CapturedResponse(self, result, self.club.env.http_requests[request_count:], pressed)

    async def get_suggestions(self, command, option, typed="", **filled):
        choices = await self.actor.autocomplete(self.club.channel, command, option, typed, **filled)
        discord_limits.check_choices(choices)
        return [choice["name"] for choice in choices]

    async def roll_survival(self, *dice, result="Lost", **options):
        """Advance one week and run /survive with `dice` as the bot's faces, confirming any "Roll anyway" prompt."""
        await self.club.advance_time(WEEK)
        response = await self(
            "survive", rolling=dice, result=result, **{"scavengers": max(0, len(dice) - 2), **options}
        )
        return (
            await response.press("Roll anyway")
            if response.is_private and "Roll anyway" in response.buttons
            else response
        )

    async def get_treasury(self):
        rows = await self.club.execute_sql(
            f"SELECT crowns, relics FROM treasuries WHERE guild_id = {self.club.guild.id} AND owner_id = {self.id}"
        )
        return rows[0] if rows else None


class Club:
    def __init__(self, env, store, dice):
        self.env, self.store, self.dice = env, store, dice
        self.guild = env.create_guild()
        self.channel = self.guild.create_text_channel("campaign")
        self.alice, self.bob = self.add_member("Alice"), self.add_member("Bob")
        self.mod = self.add_member(
            "Mod", self.guild.create_role("Admin", permissions=discord.Permissions(manage_guild=True))
        )

    def add_member(self, name, *roles):
        return ClubMember(self, self.guild.add_member(self.env.create_user(name), roles=roles))

    async def advance_time(self, seconds):
        await self.env.advance_time(seconds)

    async def get_review_queue(self):
        """Return the entry numbers on the first page of the review queue."""
        return [int(label[1:]) for label in (await self.mod("audit")).buttons if label.startswith("#")]

    async def restart_bot(self):
        await self.env.restart_bot(WarchestBot(LedgerService(self.store, self.dice), shard_count=1))

    async def execute_sql(self, statement):
        return await execute_sql(self.store, statement)

    async def assert_rejected(self, attempt, *causes):
        """Assert that `attempt` gets a private reply containing `causes`, and changes no entry or balance."""
        queries = (
            "SELECT hash FROM entries ORDER BY hash",
            "SELECT * FROM balances ORDER BY guild_id, season, retinue_id",
        )
        rows_before = [await self.execute_sql(query) for query in queries]
        response = await attempt
        assert response.is_private, response
        assert all(cause in response for cause in causes), response
        assert [await self.execute_sql(query) for query in queries] == rows_before
        return response


async def execute_sql(store, statement):
    async with store.begin_transaction() as transaction:
        result = await transaction.connection.exec_driver_sql(statement)
        return [tuple(row) for row in result] if result.returns_rows else None


@asynccontextmanager
async def block_writes(store):
    """Hold the write lock of `store` for the duration of the `with` block."""
    lock = "BEGIN IMMEDIATE" if store.database_url.sqlite_path else "LOCK TABLE entries IN EXCLUSIVE MODE"
    async with store.begin_transaction() as transaction:
        await transaction.connection.exec_driver_sql(lock)
        yield
