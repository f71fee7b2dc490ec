"""The text of scenarios, and of the entries that save or remove them."""

from bot.ui.entry_text import EntryText, RenderContext
from bot.ui.markdown import SmallText, format_amounts
from rules.model.events import ScenarioRemoved, ScenarioSaved, filter_events, get_last_event
from rules.model.scenario import Scenario
from rules.tables.ruleset import BATTLEFIELD_TABLE_NAME
from rules.text import truncate_text

_MAX_TABLE_TEXT_LENGTH = 600


def describe_saved_scenario(context: RenderContext) -> EntryText:
    scenario = get_last_event(ScenarioSaved, context.events).scenario
    lines = format_scenario_lines(scenario)
    if not filter_events(ScenarioRemoved, context.events):
        return EntryText(f"Scenario saved: {scenario.name}", lines)
    notice = SmallText("Battles already set up or played keep the earlier version")
    return EntryText(f"Scenario replaced: {scenario.name}", [*lines, notice])


def describe_removed_scenario(context: RenderContext) -> EntryText:
    scenario = get_last_event(ScenarioRemoved, context.events).scenario
    return EntryText(f"Scenario removed: {scenario.name}", ["Battles already set up or played keep it"])


def format_scenario_lines(scenario: Scenario) -> list[str]:
    """Return the location method, rewards and Experience of `scenario`."""
    location = scenario.location or f"rolled on the {BATTLEFIELD_TABLE_NAME} Table"
    if table := scenario.location_table:
        rows = ", ".join(f"{row.range_label} {row.name}" for row in table.rows)
        location = truncate_text(f"{table.dice}, {rows}", _MAX_TABLE_TEXT_LENGTH)
    return [f"Location: {location}", *format_reward_lines(scenario)]


def format_reward_lines(scenario: Scenario) -> list[str]:
    lines = []
    shared = format_amounts(crowns=scenario.crowns, relics=scenario.relics)
    if shared:
        lines.append(f"Every side gets {shared}")
    if winner := format_amounts(crowns=scenario.winner_crowns, relics=scenario.winner_relics):
        lines.append(f"The winner also gets {winner}" if shared else f"The winner gets {winner}")
    if scenario.experience:
        lines.append(f"+{scenario.experience} Experience: {scenario.experience_for or 'each fighter who earns it'}")
    return lines


def format_scenario_name(scenario: Scenario | None) -> str:
    """Return the line that names `scenario` on the card of a battle or roll, or "" if it is None."""
    return f"Scenario: {scenario.name}" if scenario else ""
