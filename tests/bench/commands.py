"""Sequential latency of each fast command, button and modal, in a small and a large club. See also `lookups`."""

from itertools import product

from tests.bench.databases import CLUB_GUILDS, LARGE_CLUB_GUILD
from tests.bench.timer import MODERATOR, InteractionTimer, get_entry_number, print_ratios, require_public_reply
from tests.support.loopback import get_channel_id

# Every roll gives the same rows, so that every button is there to press.
HOUSE_TABLES = b"""
[survival.Fen]
2-12 = { name = "Sunken Hoard", relics = 2, crowns = 15, roll_on = "Mire", claim = "a lantern" }
[survival.Moor]
2-12 = { name = "Heather", crowns = 5 }
[survival.Generic]
2-12 = { name = "Retreat", crowns = 5 }
[market]
2-12 = { name = "Fair", allowance = 3 }
[table.Mire]
dice = "d6"
1-6 = "Muddy"
[table.Advancement]
dice = "d6"
1-6 = "Hardened"
[table."Casualty Table"]
dice = "d6"
1-6 = "Bruised"
"""
ROSTER_CSV = b"Name,Experience,Cost,Gear\n" + b"".join(
    b'%c,50,30,"Sword [15], Dagger"\n' % name for name in b"ABCDEFGHIJ"
)
_USERS = range(200, 210)  # they join the generated club, so that no step depends on the seed
_BATTLE_GAP_HOURS = 15 * 24  # after this interval, a roll cannot match the battle of an earlier roll


def get_opponent(user):
    return _USERS[(_USERS.index(user) + 5) % len(_USERS)]


async def measure_reference_gain(timer):
    """Measure `/gain` between other commands, under the same conditions. Its user has no post-game card."""
    await timer.measure_write("gain", note="Looting", crowns=1, user=210)


async def start_plain_post_game(timer, *users):
    """Give each of `users` a post-game with nothing open, so that their next roll needs no confirmation."""
    for user in users:
        timer.discord.hours_ahead += _BATTLE_GAP_HOURS
        reply = await timer.send_untimed("survive", result="Won at Moor", scavengers=0, user=user)
        while reply.is_private:
            label = next(label for label in reply.buttons if label.startswith(("Another battle", "Roll anyway")))
            reply = await timer.discord.press(reply, label)
    timer.discord.hours_ahead += _BATTLE_GAP_HOURS


async def measure_post_game(timer, user):
    """Measure each step on the post-game card of `user`."""
    sender = {"user": user}
    await start_plain_post_game(timer, user)
    await timer.measure_command("survive", "`/survive`, opening the form", **sender)
    await timer.send_untimed("gain", note="Looting", crowns=40, **sender)
    await timer.measure_write("survive", result="Won at Moor", scavengers=2, **sender)
    prompt = await timer.measure_command("survive", "`/survive`, asking again", result="fen", scavengers=1, **sender)
    repost_label = next(label for label in prompt.buttons if label.startswith("Already rolled"))
    await timer.press_button(prompt, repost_label, "Post it again")
    roll = await timer.press_to_write(prompt, "Another battle")
    modal = await timer.press_button(roll, "Choose fighter")
    await timer.submit_modal(modal, "Choose fighter", fighter=modal.get_select_values("fighter")[:1])
    await timer.press_to_roll(roll, "Roll on Mire", "Roll on a table")
    await timer.open_and_submit_modal(roll, "Resolve", note="Lit")
    await measure_reference_gain(timer)

    modal = await timer.press_button(roll, "Experience")
    await timer.submit_modal(modal, "Experience", down=modal.get_select_values("down")[:1])
    if user % 2:
        await timer.open_and_submit_modal(roll, "Casualties")
    else:
        await timer.press_to_roll(roll, "Roll Casualties")
    modal = await timer.press_button(roll, "Sell Relics")
    await timer.submit_modal(modal, "Sell Relics", relics=modal.get_select_values("relics")[-1:])
    await timer.press_to_roll(roll, "Shadow Market")
    await timer.open_and_submit_modal(roll, "Buy", item="Charm", price="10", shadow_market=True)
    prompt = await timer.measure_command("buy", "`/buy`, asking first", item="Charm", price=1, **sender)
    await timer.press_to_write(prompt, "Ordinary gear", "An answer to a question")

    modal = await timer.press_button(roll, "Upkeep")
    rejection = await timer.measure_exchange("A form that is refused", timer.discord.submit(modal, crowns="two"))
    await timer.press_button(rejection, "Try again")
    await timer.submit_modal(modal, "Upkeep", crowns="2", roster_cost="300")


async def measure_slash_commands(timer, user):
    sender = {"user": user}
    await timer.send_untimed("gain", note="Looting", relics=1, **sender)
    await timer.press_button(await timer.measure_write("sell", relics=1, **sender), "Next steps")
    await timer.measure_write("buy", item="Rope", price=1, shadow_market=False, **sender)
    await timer.measure_command("experience", **sender)
    await timer.measure_write("spend", note="Upkeep", crowns=5, **sender)
    await measure_reference_gain(timer)
    await timer.measure_write("fighter recruit", name="Newcomer", cost=5, **sender)
    await timer.measure_write("fighter edit", fighter="Newcomer", experience=1, **sender)
    await timer.measure_write("gear add", items="Sword [15], 2x Dagger", fighter="Newcomer", **sender)
    removal = await timer.measure_write("fighter remove", fighter="Newcomer", **sender)
    await timer.open_and_submit_modal(removal, "Claim gear", kept=["0"])
    await timer.measure_write("fighter advance", fighter="A", experience=1, result="Melee +1", **sender)
    await timer.measure_write("fighter advance", "`/fighter advance`, rolled", fighter="B", experience=1, **sender)
    await timer.measure_write("fighter add", names="Stray", **sender)
    await timer.measure_write("undo", **sender)
    await timer.measure_write("retinue edit", roster_cost=310, **sender)
    await timer.measure_write("retinue setup", name=f"Band {user}", **sender)
    await timer.measure_write("location", **sender)
    await timer.measure_write("roll", **sender)


async def measure_gear_commands(timer, user):
    sender = {"user": user}
    await timer.measure_write(
        "buy", "`/buy`, for a fighter", item="Net", price=1, quantity=2, fighter="C", shadow_market=False, **sender
    )
    await timer.measure_write("gear move", item="Net", quantity=2, **sender)
    await measure_reference_gain(timer)
    await timer.measure_write("gear remove", item="Net", crowns=1, **sender)
    await timer.measure_write("give", to_=f"Band {get_opponent(user)}", crowns=1, item="Net", **sender)
    await timer.send_untimed("gear remove", item="Net", user=get_opponent(user))


async def measure_autocomplete(timer, user):
    queries = [
        ("sell", "retinue", "a"),
        ("survive", "result", "won"),
        ("survive", "battle", ""),
        ("survive", "scenario", "a"),
        ("battle", "location", "r"),
        ("buy", "item", "wolf"),
        ("gear move", "item", "s"),
        ("fighter edit", "fighter", ""),
        ("odds", "table", "r"),
        ("roll", "what", ""),
        ("standings", "season", ""),
    ]
    for command, option, query in queries:
        label = f"Autocomplete, `{option}` of `/{command}`"
        await timer.measure_command(command, label, focused=option, user=user, **{option: query})
    label = "Autocomplete, `remove_note` of `/fighter edit`"
    await timer.measure_command("fighter edit", label, focused="remove_note", fighter="A", remove_note="", user=user)


async def measure_scenario_battle(timer, user):
    """Measure a battle that is set up beforehand with a scenario, and both of its rolls."""
    opponent = get_opponent(user)
    timer.discord.hours_ahead += _BATTLE_GAP_HOURS
    scenario = {"name": "Raid", "location": "Moor", "winner_crowns": 5, "experience": 1, "experience_for": "Looting"}
    await timer.measure_write("scenario add", **scenario, **MODERATOR)
    await timer.measure_command("scenario list", user=user)
    battle = await timer.measure_write("battle", opponent=opponent, scenario="Raid", user=user)
    await measure_reference_gain(timer)
    standings = await timer.send_untimed("standings", **MODERATOR)
    await timer.press_to_write(standings, "Remind")
    label = "Roll mine, with a scenario"
    modal = await timer.press_button(battle, "Roll mine", label, user=opponent)
    await timer.submit_modal(modal, label, result=get_result(modal, "Lost"), scavenger_ids=get_scavengers(modal))
    choices = await timer.send_untimed("survive", focused="battle", battle="", user=user)
    battle_choice = choices.message["choices"][0]["value"]
    await timer.measure_write(
        "survive", "`/survive`, for a battle", result="Won", scavengers=1, battle=battle_choice, user=user
    )
    await timer.measure_write("scenario remove", name="Raid", **MODERATOR)


def get_scavengers(modal):
    return modal.get_select_values("scavenger_ids")[:2]


def get_result(modal, label):
    """Return the selection of the result `label` in the Survival Roll's `modal`."""
    options = modal.message["components"][0]["component"]["options"]
    return [next(option["value"] for option in options if option["label"].startswith(label))]


async def measure_second_retinue(timer, user):
    """Measure the commands for a further retinue. `user` has no other steps, as a member may have only ten."""
    name = f"Guests {user}"
    await timer.send_untimed("retinue setup", name=f"Hosts {user}", user=user)
    await timer.measure_write("retinue add", name=name, user=user)
    await timer.measure_write("retinue use", retinue=name, user=user)
    preview = await timer.measure_command("retinue import", file=ROSTER_CSV, user=user)
    await timer.press_to_write(preview, "Import")


async def measure_queries(timer, user):
    sender = {"user": user}
    treasury = await timer.measure_command("treasury", **sender)
    skip = next(label for label in treasury.buttons if label.startswith("Skip Experience"))
    await timer.press_to_write(treasury, skip, "Skip Experience")
    await timer.measure_command("campaign settings", "`/campaign settings`, showing them", **sender)
    await timer.measure_command("help", **sender)


async def measure_battle_responses(timer, user):
    """Measure the three responses to an opponent's report."""
    opponent = get_opponent(user)
    await start_plain_post_game(timer, user, opponent)

    async def send_report():
        timer.discord.hours_ahead += _BATTLE_GAP_HOURS
        return await timer.send_untimed("survive", result="Won at Moor", scavengers=0, opponent=opponent, user=user)

    modal = await timer.press_button(await send_report(), "Roll mine", user=opponent)
    await timer.submit_modal(modal, "Roll mine", result=get_result(modal, "Lost"), scavenger_ids=get_scavengers(modal))
    await measure_reference_gain(timer)

    for answer in "Already rolled", "Not my battle":
        card = await send_report()
        timer.discord.hours_ahead += 7
        question = await timer.send_untimed("survive", result="Lost", scavengers=0, user=opponent)
        await timer.press_to_write(question, "Another battle")
        prompt = await timer.press_button(card, "Roll mine", "Roll mine, asking first", user=opponent)
        label = next(label for label in prompt.buttons if label.startswith(answer))
        reply = await timer.press_button(prompt, label, answer)
        assert not reply.is_private, reply.text


async def measure_market_commands(timer, user):
    if user % 2:
        await timer.measure_write("market", user=user)
    else:
        prompt = await timer.send_untimed("buy", item="Charm", price=1, shadow_market=True, user=user)
        await timer.press_to_write(prompt, "Buy Charm for 1 Crown", "Buy it for its price")


async def measure_amendments(timer, user):
    moderator_options = {"reason": "A slip", **MODERATOR}
    await start_plain_post_game(timer, user)
    roll = await timer.send_untimed("survive", result="Won at Moor", scavengers=0, scenario_relics=50, user=user)
    await timer.measure_write("ledger fix", entry=get_entry_number(roll), scenario_relics=1, **moderator_options)
    gain = await timer.send_untimed("gain", note="Looting", crowns=5, user=user)
    await timer.measure_write("ledger void", entry=get_entry_number(gain), **moderator_options)
    await timer.measure_write("ledger restore", entry=get_entry_number(gain), **moderator_options)

    visit = await timer.send_untimed("market", user=user)
    await timer.send_untimed("buy", item="Charm", price=1, shadow_market=True, user=user)
    prompt = await timer.measure_command(
        "ledger void", "`/ledger void`, with an entry in the way", entry=get_entry_number(visit), **moderator_options
    )
    await timer.press_to_write(prompt, "Settle the difference")
    await timer.measure_write("ledger adjust", retinue=f"Band {user}", crowns=1, **moderator_options)
    await timer.measure_write("campaign settings", table_dice=True, **MODERATOR)
    await timer.send_untimed("campaign settings", table_dice=False, **MODERATOR)


async def set_up_guild(timer):
    require_public_reply(await timer.send_untimed("campaign tables", file=HOUSE_TABLES, **MODERATOR))
    for user in _USERS:
        await timer.send_untimed("retinue setup", name=f"Band {user}", user=user)
        preview = await timer.send_untimed("retinue import", file=ROSTER_CSV, user=user)
        require_public_reply(await timer.discord.press(preview, "Import"))


async def benchmark_commands(harness):
    async with (
        harness.run_bot("club", guilds=CLUB_GUILDS[:1]) as small,
        harness.run_bot("large", guilds=[LARGE_CLUB_GUILD]) as large,
    ):
        timers = InteractionTimer(small.discord, CLUB_GUILDS[0]), InteractionTimer(large.discord, LARGE_CLUB_GUILD)
        for timer in timers:
            await set_up_guild(timer)
        await large.wait_until_idle()  # new tables make the outbox compare the cards of every open item
        workloads = (
            measure_post_game,
            measure_slash_commands,
            measure_gear_commands,
            measure_queries,
            measure_autocomplete,
            measure_battle_responses,
            measure_scenario_battle,
            measure_market_commands,
            measure_amendments,
        )
        for iteration, workload, timer in product(range(6 * harness.rounds), workloads, timers):
            await workload(timer, _USERS[iteration % len(_USERS)])
        for user, timer in product(range(300, 300 + 2 * harness.rounds), timers):
            await measure_second_retinue(timer, user)
        for timer in timers:
            await timer.send_untimed("campaign settings", log_channel=get_channel_id(timer.guild), **MODERATOR)
        for _, timer in product(range(40 * harness.rounds), timers):
            await timer.measure_write("gain", "`/gain`, with a log channel", note="Looting", crowns=1)

    print_ratios("One at a time: median ms", *timers)
