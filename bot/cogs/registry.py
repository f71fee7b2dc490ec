"""The list of cogs that the client loads."""

from collections.abc import Callable
from functools import partial

from discord.ext import commands

from bot.cogs.battles.battles import BattlesCog
from bot.cogs.battles.seats import SeatsCog
from bot.cogs.campaign.group import CampaignCog
from bot.cogs.economy.payments import PaymentsCog
from bot.cogs.economy.purchases import PurchasesCog
from bot.cogs.economy.sales import SalesCog
from bot.cogs.gear.commands import GearCog, GiftsCog
from bot.cogs.gear.roster import RosterCog
from bot.cogs.moderation.audit import AuditCog
from bot.cogs.moderation.luck import LuckCog
from bot.cogs.moderation.repairs import LedgerCog, UndoCog
from bot.cogs.pipeline.confirmations import ConfirmationsCog
from bot.cogs.pipeline.router import FeatureCog, InteractionRouter
from bot.cogs.reports.export import ExportCog
from bot.cogs.reports.help import HelpCog
from bot.cogs.reports.history import HistoryCog
from bot.cogs.reports.odds import OddsCog
from bot.cogs.reports.standings import StandingsCog
from bot.cogs.reports.treasury import TreasuryCog
from bot.cogs.roster.casualties import CasualtiesCog
from bot.cogs.roster.experience import ExperienceCog
from bot.cogs.roster.fighters import FightersCog
from bot.cogs.roster.items import ItemsCog
from bot.cogs.roster.retinue import RetinueCog
from bot.cogs.scenarios.scenarios import ScenariosCog
from bot.cogs.survival.rolls import RollsCog
from bot.cogs.survival.survive import SurviveCog

FEATURE_COGS: tuple[type[FeatureCog], ...] = (
    SurviveCog,
    SeatsCog,
    BattlesCog,
    ScenariosCog,
    SalesCog,
    PaymentsCog,
    PurchasesCog,
    ExperienceCog,
    CasualtiesCog,
    ConfirmationsCog,
    ItemsCog,
    RollsCog,
    RetinueCog,
    FightersCog,
    GearCog,
    GiftsCog,
    RosterCog,
    TreasuryCog,
    HistoryCog,
    OddsCog,
    StandingsCog,
    AuditCog,
    LuckCog,
    ExportCog,
    HelpCog,
    UndoCog,
    LedgerCog,
    CampaignCog,
)


# The client calls each factory once, and adds the cog that it returns.
COG_FACTORIES: tuple[Callable[[], commands.Cog], ...] = (*FEATURE_COGS, partial(InteractionRouter, FEATURE_COGS))
