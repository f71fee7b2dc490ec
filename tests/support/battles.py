"""Commands and buttons that the battle tests share."""

WON = "Won at Ruins"


async def report_battle(member, result, opponent=None, **options):
    if opponent:
        options["opponent"] = opponent
    return await member("survive", result=result, scavengers=0, **options)


async def report_another_battle(member, result, opponent=None, **options):
    return await (await report_battle(member, result, opponent, **options)).press("Another battle")


async def report_multiplayer_battle(member, result, *opponents):
    return await (await member("survive")).submit(result=result, scavengers="0", opponent=list(opponents))


async def submit_result(modal, result):
    answers = {"scavengers": "0"} if "scavengers" in modal.fields else {}  # a whole roster has checkboxes
    return await modal.submit(result=result, **answers)


def get_result_hint(response):
    """Return the description of the `result` field in the modal of `response`."""
    return response.modal["components"][0].get("description") or ""


async def fill_seat(card, member, result="Lost"):
    return await submit_result(await card.press("Roll mine", by=member), result)


async def move_roll(card, member, roll):
    """Fill the seat of `member` on `card` with their earlier `roll`."""
    return await (await card.press("Roll mine", by=member)).press(f"Already rolled #{roll.entry_number}")


async def decline_seat(member):
    return await (await member("treasury")).press("Not my battle")


async def start_season(club, name="Winter"):
    return await (await club.mod("campaign season", name=name, carry=True)).press("Start season")


async def get_pending_steps(club):
    return (await club.mod("standings")).text.partition("Still to do\n")[2]


async def assert_nothing_pending(club):
    assert await get_pending_steps(club) == ""
    assert await club.get_review_queue() == []
