"""Entry text for settings, tables, seasons and forgotten members."""

from bot.ui.entry_text import EntryText, RenderContext
from bot.ui.markdown import Markup
from bot.ui.replies import EmbedColor
from rules.model import actions
from rules.model.events import Configured, Redacted, SeasonOpened, TablesLoaded, get_last_event
from rules.model.season import Settings
from rules.text import format_count, truncate_text


def format_settings_lines(settings: Settings) -> dict[str, str]:
    """Return a line for each of `settings`, keyed by its field name in `Configure`."""
    role = f"<@&{settings.moderator_role}>" if settings.moderator_role else "none"
    channel = f"<#{settings.log_channel}>" if settings.log_channel else "none"
    return {
        "moderator_role": Markup(f"Moderator role: {role}"),
        "log_channel": Markup(f"Log channel: {channel}"),
        "table_dice": f"Table dice: {'on, for everyone' if settings.table_dice else 'off, moderators only'}",
        "split_sales": f"Split sales: {'on, each priced alone' if settings.split_sales else 'off, priced together'}",
        "over_eight": f"Over eight: {'on, prices continue' if settings.over_eight else 'off, listed prices only'}",
        "pings": f"Pings: {'on, for new seats and reminders' if settings.pings else 'off'}",
    }


def describe_settings(action: actions.Configure, context: RenderContext) -> EntryText:
    lines = format_settings_lines(get_last_event(Configured, context.events).settings)
    changed = [line for name, line in lines.items() if getattr(action, name) is not None or action.clear == name]
    return EntryText("Settings changed", changed, EmbedColor.MODERATION)


def describe_loaded_tables(context: RenderContext) -> EntryText:
    changes = [truncate_text(line, 300) for line in get_last_event(TablesLoaded, context.events).changes]
    return EntryText(
        "Tables changed", [*changes, "Earlier entries keep the rules of their time"], EmbedColor.MODERATION
    )


def describe_season_opening(action: actions.OpenSeason, context: RenderContext) -> EntryText:
    opened = get_last_event(SeasonOpened, context.events)
    retinues = format_count(len(opened.retinues), "retinue")
    if not opened.retinues:
        line = "The ledger is open"
    elif action.carry:
        line = f"{retinues} carried over, treasuries and rosters too"
    else:
        line = f"{retinues} starting afresh, with only their names"
    return EntryText(f"{opened.name} begins", [line], EmbedColor.MODERATION)


def describe_forgotten_member(context: RenderContext) -> EntryText:
    rewritten = format_count(len(get_last_event(Redacted, context.events).bodies), "entry", "entries")
    lines = [f"The host removed a member's id and names from {rewritten}", "No roll or treasury has changed"]
    return EntryText("A member was forgotten", lines, EmbedColor.MODERATION)
