"""Seed data for the demo, created through the real commands and buttons."""

import discord
import simcord

WEEK_SECONDS = 7 * 24 * 3600

_WELCOME_MESSAGE = """\
Try these in any order, with **Viewing as**:
**Ash**: `/roster`, then `/survive`
**Bryn**: **Roll mine**, above
**Mara**: `/audit`, to settle a dispute
**Dana**, who has no retinue: `/help`"""

# The items, prices and scenario are samples, and are not from the rulebook.
_PRICE_LIST_CSV = b"""\
Item,Price,Shadow Market
Sword,10,no
Shield,10,no
Dagger,2,no
Spear,8,no
Crossbow,25,no
Poison,20,yes
Smoke bomb,15,yes
"""

# Ash has no treasury and no battle yet, so that the rulebook's worked example gives the printed result.
_ASH_ROSTER_CSV = b"""\
Retinue,Name,Gear
Ash Hunters,Captain,"Sword [10], Dagger [2]"
,Hand,Dagger [2]
,Scout,Crossbow [25]
,Hound,
"""
_BRYN_ROSTER_CSV = b"""\
Retinue,Crowns,Name,Experience,Gear
Grave Wardens,30,Sexton,4,"Spear [8], Shield [10]"
,,Digger,1,Dagger [2]
"""
_MARA_ROSTER_CSV = b"""\
Retinue,Player,Crowns,Name,Experience,Gear
Lantern Guild,Mara,20,Wick,3,"Sword, Shield"
,,,Tallow,1,Crossbow
"""


async def seed_demo_campaign(env: simcord.Env) -> tuple[list[simcord.ChannelHandle], list[simcord.MemberActor]]:
    """Create a club with a dispute, a post-game and a waiting battle. Return its channels and its members."""
    env.backend.bot_user.name = "Warchest"
    guild = env.create_guild("Warchest demo")
    channel = guild.create_text_channel("campaign")
    log_channel = guild.create_text_channel("log")
    organiser = guild.create_role("Organiser", permissions=discord.Permissions(manage_guild=True))
    ash = guild.add_member(env.create_user("Ash"))
    bryn = guild.add_member(env.create_user("Bryn"))
    cole = guild.add_member(env.create_user("Cole"))
    dana = guild.add_member(env.create_user("Dana"))
    mara = guild.add_member(env.create_user("Mara"), roles=[organiser])

    await mara.slash(channel, "campaign settings", table_dice=True, moderator_role=organiser)
    await mara.slash(channel, "campaign prices", file=("prices.csv", _PRICE_LIST_CSV))
    await mara.slash(channel, "scenario add", name="Ambush", location="Ruins", crowns=5, winner_relics=1)
    await _import_roster(ash, channel, _ASH_ROSTER_CSV)
    await _import_roster(bryn, channel, _BRYN_ROSTER_CSV)
    await cole.slash(channel, "retinue setup", name="Crow Company", crowns=25)
    await cole.slash(channel, "fighter add", names="Rook, Magpie")
    await cole.slash(channel, "gear add", items="Sword [10], Shield [10]", fighter="Rook")

    # The dice are fixed, because a random Mishap would leave a pending prompt.
    await cole.slash(channel, "survive", result="Won at Ruins", dice="4 3 1", scenario_relics=1, opponent=bryn)
    prompt = await bryn.slash(channel, "survive", result="Won at Chapel", dice="5 3", opponent=cole)
    assert prompt.response
    battle_label = prompt.response.components[0]["components"][0]["label"]
    contradiction = await _click_button(bryn, prompt, battle_label)
    await _click_button(bryn, contradiction, "Same battle")
    await cole.slash(channel, "buy", item="Crossbow", fighter="Magpie")
    await env.advance_time(WEEK_SECONDS)

    await mara.slash(channel, "campaign settings", log_channel=log_channel)
    await _import_roster(mara, channel, _MARA_ROSTER_CSV)
    await cole.slash(channel, "battle", opponent=bryn, scenario="Ambush")
    await mara.send(channel, _WELCOME_MESSAGE)
    return [channel, log_channel], [ash, bryn, cole, dana, mara]


async def _import_roster(member: simcord.MemberActor, channel: simcord.ChannelHandle, roster_csv: bytes) -> None:
    preview = await member.slash(channel, "retinue import", file=("roster.csv", roster_csv))
    await _click_button(member, preview, "Import")


async def _click_button(
    member: simcord.MemberActor, result: simcord.InteractionResult, label: str
) -> simcord.InteractionResult:
    assert result.response
    return await member.click(result.response, label=label)
