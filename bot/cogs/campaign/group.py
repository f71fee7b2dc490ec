"""The `/campaign` command group.

discord.py keeps a group's commands in one cog, so each subcommand's module provides a base class of this one.
Discord's own command permissions would hide the group from the moderator role, so each command checks its caller.
"""

from discord.ext import commands

from bot.cogs.campaign.erase import EraseCommand, build_erase_modal, erase_campaign
from bot.cogs.campaign.payloads import ErasePayload, ReplaceTablesPayload, StartSeasonPayload
from bot.cogs.campaign.seasons import SeasonCommand, start_season
from bot.cogs.campaign.settings import SettingsCommand
from bot.cogs.campaign.tables import TablesCommand, replace_tables
from bot.cogs.gear.prices import PricesCommand
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog, ModalRoute, ModalRoutes


class CampaignCog(
    EraseCommand,
    SeasonCommand,
    PricesCommand,
    TablesCommand,
    SettingsCommand,
    FeatureCog,
    commands.GroupCog,
    group_name="campaign",
    group_description="Run the campaign (moderators)",
):
    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {StartSeasonPayload: start_season, ReplaceTablesPayload: replace_tables}

    @staticmethod
    def get_modal_routes() -> ModalRoutes:
        return {ErasePayload: ModalRoute(build_erase_modal, erase_campaign)}
