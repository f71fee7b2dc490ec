"""Invariants of every command, button and card."""

import inspect
import re
from pathlib import Path
from typing import get_args, get_type_hints

import discord
import pytest
from discord import AppCommandOptionType, app_commands

from bot.cogs.pipeline.router import InteractionRouter
from bot.cogs.registry import FEATURE_COGS
from bot.cogs.reports.payloads import HistoryFilter, HistoryPagePayload
from bot.cogs.survival.payloads import SurvivalDraftPayload
from bot.ui.context import ViewContext
from bot.ui.custom_ids import ComponentPayload, decode_payload
from bot.ui.markdown import escape_markdown
from bot.ui.payloads import ReopenModalPayload
from bot.ui.replies import Modal
from rules.model import actions, events
from tests.support import discord_limits

# Options that would succeed for a moderator, on a campaign where Bob has a retinue and Alice does not own it.
PLAYER_COMMANDS = {
    "survive": {"result": "Lost", "scavengers": 0},
    "battle": {"opponent_retinue": "Rivals"},
    "retinue use": {"retinue": "Bob"},
    "sell": {"relics": 1},
    "gain": {"note": "x", "crowns": 1},
    "spend": {"note": "x", "crowns": 1},
    "market": {},
    "buy": {"item": "x", "price": 1},
    "experience": {},
    "undo": {},
    "retinue setup": {"name": "Mine"},
    "retinue edit": {"name": "Mine"},
    "fighter add": {"names": "x"},
    "fighter recruit": {"name": "x", "cost": 1},
    "fighter edit": {"fighter": "Pike", "experience": 1},
    "fighter remove": {"fighter": "Pike"},
    "fighter advance": {"fighter": "Pike", "experience": 0, "result": "x"},
    "gear add": {"items": "x"},
    "gear move": {"item": "Rope", "fighter": "Pike"},
    "gear remove": {"item": "Rope"},
    "give": {"to": "Rivals", "crowns": 1},
}
MODERATOR_COMMANDS = {
    "ledger fix": {"entry": 4, "reason": "x", "modifier": 1},
    "ledger void": {"entry": 4, "reason": "x"},
    "ledger restore": {"entry": 5, "reason": "x"},
    "ledger adjust": {"retinue": "Bob", "reason": "x", "crowns": 1},
    "campaign settings": {"table_dice": True},
    "campaign tables": {"file": ("t.toml", b"relic_prices = [1]")},
    "campaign prices": {"file": ("p.csv", b"Item,Price\nRope,1\n")},
    "campaign season": {"name": "x", "carry": False},
    "campaign erase": {},
    "scenario add": {"name": "x"},
    "scenario remove": {"name": "Raid"},
}
UNRESTRICTED_COMMANDS = {
    **{name: {} for name in ("location", "roll", "treasury", "history", "standings", "audit", "export", "help")},
    "battles": {},
    "roster": {},
    "odds": {"table": "Generic"},
    "scenario list": {},
    "retinue import": {"file": ("roster.csv", b"Name\nImported")},
    "retinue add": {"name": "Second"},
}


def get_commands_by_name(club):
    commands = (
        candidate for candidate in club.env.bot.tree.walk_commands() if isinstance(candidate, app_commands.Command)
    )
    return {command.qualified_name: command for command in commands}


async def test_every_command_is_classified(club):
    commands = get_commands_by_name(club)

    assert commands.keys() == PLAYER_COMMANDS.keys() | MODERATOR_COMMANDS.keys() | UNRESTRICTED_COMMANDS.keys()
    assert all(commands[name].get_parameter("retinue") for name in PLAYER_COMMANDS)


@pytest.mark.parametrize("command", [*PLAYER_COMMANDS, *MODERATOR_COMMANDS])
async def test_member_cannot_act_for_other_retinue_or_use_moderator_command(club, command):
    await club.bob("gain", note="x", crowns=50, relics=5)
    await club.bob("fighter add", names="Pike")
    await club.bob.roll_survival(3, 4)
    await club.bob("gain", note="x", crowns=1)
    await club.bob("undo")
    await club.mod("gain", note="to undo", crowns=1, retinue="Bob")
    await club.mod("gear add", items="Rope", retinue="Bob")
    await club.add_member("Cora")("retinue setup", name="Rivals")
    await club.mod("scenario add", name="Raid")
    if command == "retinue use":
        await club.bob("retinue add", name="Second")
        await club.bob("retinue use", retinue="Second")
    options = (
        MODERATOR_COMMANDS.get(command, {})
        if command in MODERATOR_COMMANDS
        else {**PLAYER_COMMANDS[command], "retinue": "Bob"}
    )

    await club.assert_rejected(club.alice(command, **options), "Only")

    allowed = await club.mod(command, **options)
    assert allowed.modal or allowed.is_public or allowed.buttons, allowed


async def test_privileged_options_require_moderator_or_manager(club):
    role = club.guild.create_role("Referee")
    referee = club.add_member("Ref", role)
    await club.alice("gain", note="x", crowns=1)
    await club.assert_rejected(club.alice("retinue setup", name="x", owner=club.bob), "Only a moderator")
    await club.assert_rejected(club.alice("retinue edit", owner=club.bob), "Only a moderator")
    await club.assert_rejected(club.alice("market", dice="66"), "only a moderator")
    await club.assert_rejected(referee("campaign settings", table_dice=True), "Only a moderator")

    await club.mod("campaign settings", moderator_role=role)

    assert (await referee("campaign settings", table_dice=True)).is_public
    await club.assert_rejected(referee("campaign settings", moderator_role=role), "Manage Server")
    await club.assert_rejected(referee("campaign settings", clear="moderator_role"), "Manage Server")
    await club.assert_rejected(referee("campaign erase"), "Manage Server")


async def test_ephemeral_button_checks_permission_on_press(club):
    await club.alice.roll_survival(5, 5)
    await club.alice("gain", note="x", crowns=1)
    role = club.guild.create_role("Deputy", permissions=discord.Permissions(manage_guild=True))
    deputy = club.add_member("Deputy", role)
    season, erase = await deputy("campaign season", name="x", carry=False), await deputy("campaign erase")
    erase_modal = await erase.press("Erase everything")
    prompt = await deputy("survive", result="Lost", scavengers=0, retinue="Alice")
    sale_modal = await (await deputy("treasury", retinue="Alice")).press("Sell Relics")

    club.env.backend.get_guild(club.guild.id).members[deputy.id].role_ids.clear()

    for card, label in (season, "Start season"), (erase, "Erase everything"), (prompt, "Another battle"):
        await club.assert_rejected(card.press(label), "Only")
    await club.assert_rejected(sale_modal.submit(relics="1 Relic for 15 Crowns"), "Only")
    await club.assert_rejected(erase_modal.submit(confirm="ERASE"), "Only")


@pytest.mark.simcord(settle_timeout=30)
@pytest.mark.parametrize("command", [*PLAYER_COMMANDS, *MODERATOR_COMMANDS, *UNRESTRICTED_COMMANDS])
async def test_every_command_responds_in_empty_guild(club, command):
    reply = await club.mod(command, **(PLAYER_COMMANDS | MODERATOR_COMMANDS | UNRESTRICTED_COMMANDS)[command])

    assert reply.modal or reply.text
    assert "Reference" not in reply
    assert club.env.bot.allowed_mentions.to_dict() == {"parse": []}


async def test_command_definitions_are_within_discord_limits(club):
    tree = club.env.bot.tree
    for command in tree.get_commands():
        definition = command.to_dict(tree)
        discord_limits.check_command(definition)
        assert definition["contexts"] == [0]
        assert definition["default_member_permissions"] is None


async def test_command_reference_matches_command_tree(club):
    reference = (Path(__file__).parents[3] / "docs" / "commands.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `/([a-z ]+)` \|(.*?)\|", reference, re.MULTILINE)
    documented = {name: re.findall(r"`(\w+)`(\\\*)?", options) for name, options in rows}
    help_text = (await club.alice("help")).text

    assert documented == {
        name: [(option.name, "\\*" * option.required) for option in command.parameters]
        for name, command in get_commands_by_name(club).items()
    }
    assert all(
        f"/{name.split()[0]}" in help_text and name.split()[-1] in help_text for name in documented.keys() - {"help"}
    )


def get_leaf_classes(cls):
    return [leaf for child in cls.__subclasses__() for leaf in get_leaf_classes(child)] or [cls]


def test_every_action_and_event_is_in_its_union_with_pinned_tag():
    """Check the unions, against which mypy checks the rules, the projection and the cards for exhaustiveness."""
    assert set(get_leaf_classes(actions.Action)) == set(get_args(actions.AnyAction))
    assert set(get_leaf_classes(events.Event)) == set(get_args(events.AnyEvent))
    for cls in *get_args(actions.AnyAction), *get_args(events.AnyEvent):
        assert f'tag="{cls.__struct_config__.tag}"' in inspect.getsource(cls)


def test_every_payload_has_one_route_of_its_type():
    buttons = [row for feature in FEATURE_COGS for row in feature.get_button_handlers().items()]
    buttons.append((ReopenModalPayload, InteractionRouter(FEATURE_COGS)._reopen_modal))
    modals = [row for feature in FEATURE_COGS for row in feature.get_modal_routes().items()]
    declared = [cls for cls in get_leaf_classes(ComponentPayload) if cls.__module__.startswith("bot.")]

    assert {cls for cls, _ in buttons + modals} == set(declared)
    assert len(dict(buttons)) == len(buttons)
    assert len(dict(modals)) == len(modals)
    assert len({cls.__struct_config__.tag for cls in declared}) == len(declared)
    for cls, handler in buttons + [(cls, function) for cls, route in modals for function in route]:
        assert issubclass(cls, next(iter(get_type_hints(handler).values()))), handler


def test_modal_builders_are_synchronous_and_receive_no_interaction():
    for feature in FEATURE_COGS:
        for route in feature.get_modal_routes().values():
            assert not inspect.iscoroutinefunction(route.build)
            assert list(get_type_hints(route.build).values())[1:] == [ViewContext, Modal]


def test_large_payloads_fit_custom_id():
    member, retinue, season_token = 2**63 - 1, 99_900_500_000_00, 2**32 - 1
    draft = SurvivalDraftPayload(
        season_token, retinue, season_token, 30, 100_000, 100_000, member, bytes(12), -10, 50_000, 50_000
    )
    page = HistoryPagePayload(
        season_token, 999, HistoryFilter(retinue, str(member), actions.ActionKind.ADJUSTMENT, True), 50_000, -1
    )

    for payload in draft, page:
        assert len(payload.custom_id) <= 100
        assert decode_payload(payload.custom_id, [type(payload)]) == payload


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("@everyone <@1> <#2> <t:3>", r"\@everyone \<\@1> \<#2> \<t:3>"),
        ("||a *b* _c_ ~~d~~ `e` \\", r"\|\|a \*b\* \_c\_ \~\~d\~\~ \`e\` \\"),
        ("[x](https://a.com) [y](b)", r"[x]\(https\://a\.com) [y]\(b)"),
        ("discord.gg/x :smile:", r"discord\.gg/x \:smile:"),
        ("  # big\n> two", r"\# big > two"),
        ("-# small", r"\-# small"),
        ("> quote", r"\> quote"),
        ("1. list", r"1\. list"),
        ("Root-Wrapped: [5] 2 [4] = 9, +1", "Root-Wrapped: [5] 2 [4] = 9, +1"),
    ],
)
def test_escape_markdown_escapes_markup(typed, expected):
    assert escape_markdown(typed) == expected


async def read_all_pages(page, label):
    """Return the text of `page` and each page reached by pressing `label`. The club checks Discord's limits on each."""
    texts = [page.text]
    while button := next((candidate for candidate in page.buttons if candidate.startswith(label)), None):
        page = await page.press(button)
        texts.append(page.text)
    return "\n".join(texts)


@pytest.mark.simcord(settle_timeout=30)
@pytest.mark.parametrize("character", ["*", "😀"])
async def test_every_card_and_page_fits_with_maximum_length_text(club, character):
    def build_name(number):
        return f"{number:03}".rjust(60, character)

    note, alice = character * 200, club.alice
    row = (
        f'name = "{build_name(0)}", text = "{note}", roll_on = "{build_name(99)}", ordeal = "{note}", claim = "{note}"'
    )
    row += ', experience = 1, condition = "Sa -1"'
    tables = "".join(f'[survival."{build_name(n)}"]\n2-12 = {{ {row} }}\n' for n in range(16))
    tables += f'[table."{build_name(99)}"]\ndice = "d100"\n'
    tables += "".join(f'{n} = {{ name = "{build_name(n)}", text = "{note}" }}\n' for n in range(1, 101))
    await club.mod("campaign tables", file=("t.toml", tables.encode()))
    await alice("retinue setup", name=build_name(1), crowns=100_000)
    await alice("fighter add", names=",".join(map(build_name, range(25))))
    for number in range(25):
        await alice("fighter edit", fighter=build_name(number), note=note)
    for number in range(3):
        await club.mod(
            "scenario add",
            name=build_name(number),
            location=",".join(map(build_name, range(16))),
            experience=100,
            experience_for=character * 45,
            **dict.fromkeys(["crowns", "relics", "winner_crowns", "winner_relics"], 50_000),
        )
    assert (await read_all_pages(await alice("scenario list"), "More")).count("+100 Experience") == 3
    for _ in range(5):
        roll = await alice.roll_survival(
            *[6] * 32, result=build_name(3), opponent=club.bob, scenario=build_name(0), scenario_crowns=100_000
        )
    await club.mod("ledger fix", entry=roll.entry_number, reason=note, result=build_name(4))
    chosen = await (await roll.press("Choose fighter")).submit(fighter=build_name(7))
    await chosen.press("Resolve")
    experience = await (await alice("experience")).submit(
        down=list(map(build_name, range(25))), felled=list(map(build_name, range(25)))
    )
    for repair in ["ledger void", "ledger restore"] * 4:
        await club.mod(repair, entry=experience.entry_number, reason=note)
    await alice("history", entry=experience.entry_number)
    await alice("buy", item=build_name(1), price=1, shadow_market=True, rolling=(6, 6))
    await alice("gear add", items=",".join(map(build_name, range(20))), fighter=build_name(2))
    await alice("gear move", item=build_name(0), fighter=build_name(3))
    await alice("gear remove", item=build_name(2), crowns=1, note=note)
    await alice("roster")
    await alice("location", among=",".join(map(build_name, range(22))))
    await alice("roll", what=build_name(99), note=note)
    await club.bob("survive")
    await alice("survive", scenario=build_name(1))
    await club.bob("battle", opponent=alice, location=build_name(3), note=note, scenario=build_name(1))
    for number in range(30):
        member = club.add_member(character * 32)
        await member("retinue setup", name=build_name(100 + number))
        await member("survive", result="Lost", scavengers=0, scenario_crowns=1)

    odds_page = await alice("odds", table=build_name(99))
    row_count = odds_page.text.count("1.00%")
    while odds_page.buttons[-1].startswith("More"):
        odds_page = await odds_page.press(odds_page.buttons[-1])
        row_count += odds_page.text.count("1.00%")
    assert row_count == 100
    await alice("odds", table=build_name(3))
    assert (await read_all_pages(await alice("treasury"), "More")).count(f"↳ {note}") == 25
    assert (await read_all_pages(await alice("standings"), "More")).count("W 0D ") == 32
    assert (await read_all_pages(await (await alice("audit")).press("Luck"), "More")).count("Average") == 31
    assert note in await read_all_pages(await alice("battles"), "More")
    [(entry_count,)] = await club.execute_sql("SELECT count(*) FROM entries")
    listed = re.findall(r"^(?:~~)?#(\d+) ", await read_all_pages(await alice("history"), "Older"), re.MULTILINE)
    assert list(map(int, listed)) == list(range(entry_count, 0, -1))
    for command in get_commands_by_name(club).values():
        for option in (option for option in command.parameters if option.autocomplete):
            # A phone can send a suggestion's label for its value, and only a string option takes that.
            assert option.type is AppCommandOptionType.string
            filled = {"fighter": build_name(7)} if option.name == "remove_note" else {}
            assert await alice.get_suggestions(command.qualified_name, option.name, "", **filled)
