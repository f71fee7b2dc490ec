"""Sending a reply that is not an entry's card: a modal, an update, or a sequence of messages."""

from bot.ledger.service import LedgerService
from bot.ui.context import get_guild_id
from bot.ui.custom_ids import collect_oversized_payloads
from bot.ui.delivery.attempts import DeliveryOutcome
from bot.ui.delivery.responder import Responder
from bot.ui.replies import Modal, Reply, build_notice


async def deliver_reply(responder: Responder, reply: Reply | Modal) -> None:
    """Send `reply`. Raise `StorageError`, with nothing sent, if its oversized payloads cannot be stored."""
    interaction = responder.interaction
    bot = interaction.client
    if isinstance(reply, Modal):
        await bot.writer.store_payloads(get_guild_id(interaction), reply.stored_payloads)
        await responder.open_modal(reply)
        return

    await store_button_payloads(bot.writer, interaction.guild_id or 0, reply)
    if reply.is_update and interaction.message:
        with bot.message_locks.enqueue_ticket(interaction.message.id) as ticket:
            await ticket.wait()
            if await responder.update_message(reply):
                return
    for message in (reply, *reply.followups):
        attempt = await responder.send_message(message)
        if attempt.is_sent:
            continue
        if reply.file or reply.followups or attempt.outcome is DeliveryOutcome.REJECTED:
            await responder.send_message(build_notice("Discord did not take the whole of that reply. Try again."))
        return


async def store_button_payloads(ledger: LedgerService, guild: int, reply: Reply) -> None:
    """Store the payloads of `reply` that exceed a custom id, so that its buttons work as soon as they are shown."""
    payloads = (button.payload for message in (reply, *reply.followups) for button in message.buttons)
    await ledger.store_payloads(guild, collect_oversized_payloads(payloads))
