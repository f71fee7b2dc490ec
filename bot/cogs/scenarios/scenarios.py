"""`/scenario`: add, list and remove the campaign's scenarios."""

from functools import partial

from discord.app_commands import Range, command, describe
from discord.ext import commands

from bot.cogs.pipeline.respond import handle_action, respond_to_interaction, respond_to_query
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.cogs.pipeline.submission import Submission
from bot.cogs.scenarios.embeds import format_scenario_lines
from bot.cogs.scenarios.payloads import ScenariosPagePayload
from bot.ui.context import Interaction, get_campaign
from bot.ui.markdown import BoldText, join_blocks, join_within_limit
from bot.ui.options import PUBLIC_DESCRIPTION, AmountOption, LocationOption, NameOption, RequiredScenarioOption
from bot.ui.paging import build_page, build_page_buttons, mark_page_update
from bot.ui.replies import Reply, build_embed, build_notice
from rules import limits
from rules.model.actions import RemoveScenario, SaveScenario
from rules.model.scenario import Scenario
from rules.tables.locations import parse_location_method
from rules.tables.ruleset import Table
from rules.text import format_count

_PAGE_SIZE = 8
_MAX_PAGE_LENGTH = 4000
_MAX_BLOCK_LENGTH = 2000

_ExperienceOption = Range[int, 0, limits.MAX_SCENARIO_EXPERIENCE]
_ExperienceLabelOption = Range[str, 1, limits.MAX_EXPERIENCE_LABEL_LENGTH]


class ScenariosCog(FeatureCog, commands.GroupCog, group_name="scenario", group_description="The club's scenarios"):
    @command()
    @describe(
        name="Its name; a saved scenario of that name is replaced",
        location="A location, roll (the default), or a table like 1-3 Ruins, 4-5 Chapel, 6 Graveyard",
        winner_crowns="Further Crowns for the winner",
        winner_relics="Further Relics for the winner",
        crowns="Crowns for every side",
        relics="Relics for every side",
        experience="Additional Experience for each fighter who earns it",
        experience_for="What earns it, like Carried the idol off",
    )
    async def add(
        self,
        interaction: Interaction,
        name: NameOption,
        location: LocationOption = None,
        winner_crowns: AmountOption = 0,
        winner_relics: AmountOption = 0,
        crowns: AmountOption = 0,
        relics: AmountOption = 0,
        experience: _ExperienceOption = 0,
        experience_for: _ExperienceLabelOption = "",
    ) -> None:
        """Save a scenario's location, rewards and Experience (moderators)."""

        async def parse_options() -> Submission:
            method = parse_location_method(location or "", (await get_campaign(interaction)).rules)
            scenario = Scenario(
                name=name,
                location=method if isinstance(method, str) else None,
                location_table=method if isinstance(method, Table) else None,
                winner_crowns=winner_crowns,
                winner_relics=winner_relics,
                crowns=crowns,
                relics=relics,
                experience=experience,
                experience_for=experience_for,
            )
            return Submission(SaveScenario(scenario=scenario))

        await respond_to_interaction(interaction, parse_options(), public=True)

    @command(name="list")
    @describe(public=PUBLIC_DESCRIPTION)
    async def list_scenarios(self, interaction: Interaction, public: bool = False) -> None:
        """See the saved scenarios."""
        await respond_to_query(interaction, build_scenarios_reply(interaction, start=0), public)

    @command()
    @describe(name="Which one")
    async def remove(self, interaction: Interaction, name: RequiredScenarioOption) -> None:
        """Remove a scenario; past battles keep it (moderators)."""
        await handle_action(interaction, RemoveScenario(name=name))

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {ScenariosPagePayload: handle_page_button}


async def handle_page_button(page: ScenariosPagePayload, interaction: Interaction) -> Reply:
    return mark_page_update(interaction, await build_scenarios_reply(interaction, page.start))


async def build_scenarios_reply(interaction: Interaction, start: int) -> Reply:
    campaign = await get_campaign(interaction)
    scenarios = campaign.scenarios
    if not scenarios:
        return build_notice("No scenario is saved yet. A moderator saves one with /scenario add.")
    start = min(start, len(scenarios) - 1)
    blocks = (
        join_within_limit([BoldText(scenario.name), *format_scenario_lines(scenario)], _MAX_BLOCK_LENGTH)
        for scenario in scenarios[start:]
    )
    shown = build_page(blocks, max_blocks=_PAGE_SIZE, max_length=_MAX_PAGE_LENGTH)
    embed = build_embed("Scenarios", join_blocks(shown), footer=format_count(len(scenarios), "scenario"))
    build_payload = partial(ScenariosPagePayload, campaign.season_token)
    return Reply([embed], build_page_buttons(build_payload, start, len(shown), len(scenarios)))
