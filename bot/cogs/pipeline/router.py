"""Routing of button presses and modal submissions to feature handlers, by payload type."""

from collections.abc import Awaitable, Callable, Collection, Iterable
from typing import Any, NamedTuple, cast

from discord import ButtonStyle, InteractionType
from discord.ext import commands

from bot.cogs.pipeline.respond import respond_to_interaction
from bot.cogs.pipeline.submission import Response
from bot.ui.context import Interaction, ViewContext, get_guild_id, load_view_context
from bot.ui.custom_ids import ComponentPayload, decode_payload, encode_payload, resolve_custom_id
from bot.ui.modals import ModalValues, prefill_modal
from bot.ui.payloads import ReopenModalPayload
from bot.ui.replies import Button, Modal
from rules.errors import ActionRejectedError

# A handler's first argument is a payload of the type that is its key.
type ButtonHandlers = dict[type[ComponentPayload], Callable[[Any, Interaction], Awaitable[Response]]]


class ModalRoute(NamedTuple):
    """A modal's builder and its submission handler."""

    build: Callable[[Any, ViewContext], Modal]
    handle: Callable[[Any, Interaction, ModalValues], Awaitable[Response]]


type ModalRoutes = dict[type[ComponentPayload], ModalRoute]


class FeatureCog(commands.Cog):
    """A feature's slash commands, with the tables of its button and modal handlers."""

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        """Return the handler of each button that does something other than open its modal."""
        return {}

    @staticmethod
    def get_modal_routes() -> ModalRoutes:
        """Return the route of each modal. A button with the modal's payload type and no handler opens it."""
        return {}


class InteractionRouter(commands.Cog):
    """The single listener for all buttons and modals, regardless of message age."""

    def __init__(self, features: Iterable[type[FeatureCog]]) -> None:
        self._button_handlers: ButtonHandlers = {ReopenModalPayload: self._reopen_modal}
        self._modal_routes: ModalRoutes = {}
        for feature in features:
            self._modal_routes.update(feature.get_modal_routes())
            self._button_handlers.update(dict.fromkeys(feature.get_modal_routes(), self._open_modal))
            self._button_handlers.update(feature.get_button_handlers())

    @commands.Cog.listener()
    async def on_interaction(self, interaction: Interaction) -> None:
        if interaction.type is InteractionType.component:
            await respond_to_interaction(interaction, self._handle_button(interaction))
        elif interaction.type is InteractionType.modal_submit:
            await respond_to_interaction(
                interaction, self._handle_modal(interaction), get_retry_buttons=self._get_retry_buttons
            )

    async def _handle_button(self, interaction: Interaction) -> Response:
        payload = await _read_payload(interaction, self._button_handlers.keys())
        return await self._button_handlers[type(payload)](payload, interaction)

    async def _handle_modal(self, interaction: Interaction) -> Response:
        payload = await _read_payload(interaction, self._modal_routes.keys())
        return await self._modal_routes[type(payload)].handle(payload, interaction, _read_modal_values(interaction))

    async def _open_modal(self, payload: ComponentPayload, interaction: Interaction) -> Modal:
        return self._modal_routes[type(payload)].build(payload, await load_view_context(interaction))

    async def _reopen_modal(self, reopen_payload: ReopenModalPayload, interaction: Interaction) -> Modal:
        modal = await self._open_modal(
            decode_payload(reopen_payload.encoded_payload, self._modal_routes.keys()), interaction
        )
        prefill_modal(modal, reopen_payload.values)
        return modal

    async def _get_retry_buttons(self, interaction: Interaction) -> list[Button]:
        """Return a button that reopens the rejected modal of `interaction` with its values, unless it is stale."""
        try:
            payload = await _read_payload(interaction, self._modal_routes.keys())
            await self._open_modal(payload, interaction)
        except ActionRejectedError:
            return []
        reopen_payload = ReopenModalPayload(
            encoded_payload=encode_payload(payload), values=_read_modal_values(interaction).raw_values
        )
        return [Button("Try again", reopen_payload, ButtonStyle.primary)]


def _read_modal_values(interaction: Interaction) -> ModalValues:
    return ModalValues(cast(dict[str, Any], interaction.data)["components"])


async def _read_payload(
    interaction: Interaction, payload_types: Collection[type[ComponentPayload]]
) -> ComponentPayload:
    data = cast(dict[str, Any], interaction.data)
    custom_id = await resolve_custom_id(interaction.client.writer, get_guild_id(interaction), data["custom_id"])
    return decode_payload(custom_id, payload_types)
