"""Permission checks for log channels, with messages that tell a moderator what to change."""

from typing import Any, cast

import discord
from discord.app_commands import AppCommandChannel, AppCommandThread

from bot.ui.context import Interaction
from rules.errors import ActionRejectedError
from rules.text import format_list

_MISSING_ACCESS = 50001
_THREAD_ARCHIVED = 50083  # a post reopens an archived thread, unless it is locked
_THREAD_LOCKED = 160005


def check_log_channel(interaction: Interaction, selected: AppCommandChannel | AppCommandThread) -> None:
    """Raise `ActionRejectedError` if the bot cannot post embeds in `selected`, an option of `interaction`."""
    channel = selected.resolve()
    permissions = _get_bot_permissions(interaction, selected)
    if isinstance(selected, AppCommandThread):
        if selected.locked and not permissions.manage_threads:
            raise ActionRejectedError(
                f"#{selected.name} is locked, so Warchest cannot post there. Unlock it, then set it again."
            )
        if not channel and selected.archived:
            raise ActionRejectedError(f"#{selected.name} is archived. Reopen it, then set it again.")
        if not channel and selected.type is discord.ChannelType.private_thread:
            raise ActionRejectedError(
                f"#{selected.name} is a private thread that Warchest is not in. Mention it there, then set it again."
            )
    if not permissions.view_channel:
        raise ActionRejectedError(
            f"Warchest cannot see #{selected.name}. Give it View Channel there, then set it again."
        )

    required = {}
    if isinstance(selected, AppCommandThread):
        required["Send Messages in Threads"] = permissions.send_messages_in_threads
    else:
        required["Send Messages"] = permissions.send_messages
    required["Embed Links"] = permissions.embed_links
    missing = [name for name, granted in required.items() if not granted]
    if missing:
        raise ActionRejectedError(
            f"Warchest needs {format_list(missing)} in #{selected.name}. Grant that, then set it again."
        )


def _get_bot_permissions(
    interaction: Interaction, selected: AppCommandChannel | AppCommandThread
) -> discord.Permissions:
    """Return the bot's permissions in `selected`. The cache may lack a hidden channel, or its overwrites."""
    resolved = cast(dict[str, Any], interaction.data)["resolved"]["channels"][str(selected.id)]
    if "app_permissions" in resolved:  # an optional field, which discord.py does not expose
        return discord.Permissions(int(resolved["app_permissions"]))
    channel = selected.resolve()
    return channel.permissions_for(channel.guild.me) if channel else discord.Permissions.none()


def describe_post_failure(error: Exception, channel: object) -> str:
    """Return the cause of `error` for moderators. `channel` is the cached log channel, or None."""
    if isinstance(error, discord.NotFound):
        return "the channel is gone. Set another with /campaign settings; /history has what it missed."
    locked_message = "the thread is locked. Unlock it, and Warchest will catch up."
    if isinstance(error, discord.HTTPException) and error.code in (_THREAD_LOCKED, _THREAD_ARCHIVED):
        return locked_message
    if not isinstance(error, discord.Forbidden):
        return "the host's log says why. It will catch up."
    if isinstance(channel, discord.abc.GuildChannel):
        if error.code == _MISSING_ACCESS:
            return "the channel is hidden from Warchest. Give it View Channel there, and it will catch up."
        return "Warchest needs View Channel, Send Messages and Embed Links there. It will then catch up."

    # A channel that is not cached is hidden from the bot, or is an archived thread.
    if isinstance(channel, discord.Thread) and channel.locked:
        return locked_message
    is_public = isinstance(channel, discord.Thread) and not channel.is_private()
    if error.code == _MISSING_ACCESS and not is_public:
        return (
            "Warchest cannot see that channel or thread. Give it View Channel, "
            "and mention it there if it is a private thread. It will then catch up."
        )
    return "Warchest needs View Channel, Send Messages in Threads and Embed Links there. It will then catch up."
