"""Random values for slash command options and modal fields: mostly plausible, sometimes invalid."""

from discord import AppCommandOptionType, ComponentType

INVALID_OPTION_PROBABILITY = 0.04
DEFAULT_OPTION_PROBABILITY = 0.25
INVALID_TEXTS = ("two", "-1", "1.5", "99999999", "7 7", "@everyone", "**", ",")
FIGHTER_NAMES = ("Pike", "Rook", "Wren", "Pike, Rook", "Wren, Moss and Flint")
HOUSE_TABLES = (
    b"relic_prices = [10, 25, 45]",
    b'[table."Doom Table"]\ndice = "d6"\n1-3 = { name = "Scarred" }\n4-6 = { name = "Spared" }',
    b"relic_prices = 20, 35",
)

# Plausible values by option or field name. Any other name gets values from its type or its autocomplete.
VALUES_BY_NAME = {
    "among": ("Ruins, Chapel", "Graveyard"),
    "crowns": (5, 20, 60, 150),
    "dice": ("1 1", "6 6", "3 4", "5 2 4", "1 2"),
    "name": ("Pike", "Rook", "Wren", "Ash Hunters", "Cubs"),
    "names": FIGHTER_NAMES,
    "result": ("Lost", "Lost", "Lost", "Draw", "Won at Ruins", "Won at Chapel", "Won at Abandoned Village"),
    "rewards": ("0", "5 Crowns", "20 Crowns, 1 Relic"),
    "scavengers": (0, 1, 2),
    "unlisted": FIGHTER_NAMES,
}
# The probability that an optional option is given, where DEFAULT_OPTION_PROBABILITY would reach few deep states.
PROBABILITY_BY_OPTION = {
    "crowns": 0.8,
    "dice": 0.1,
    "log_channel": 0,  # the log worker sleeps in real time between batches
    "opponent": 0.5,
    "owner": 0.1,
    "result": 0.85,
    "retinue": 0.08,
    "retired": 0.1,
    "scavengers": 0.85,
    "season": 0.1,
}


def assert_one_initial_response(requests):
    response_count = sum(request.path.endswith("/callback") for request in requests)
    assert response_count == 1, f"expected 1 initial response, got {response_count}"


class RandomInput:
    def __init__(self, club, members, random):
        self.club = club
        self.members = members
        self.random = random
        self.role = club.guild.create_role("Referee")

    async def generate_options(self, member, command, entry_number):
        """Return options for `command`, with `entry_number` as the value of an `entry` option."""
        options = {}
        for parameter in command.parameters:
            name = parameter.display_name
            probability = PROBABILITY_BY_OPTION.get(name, DEFAULT_OPTION_PROBABILITY)
            if not parameter.required and self.random.random() >= probability:
                continue
            if name == "entry":
                options[name] = entry_number
            else:
                options[name] = await self._generate_option_value(member, command, parameter)
        return options

    def generate_answers(self, fields, typo_probability):
        """Return answers for a modal's `fields`. Each text field gets invalid text with `typo_probability`."""
        answers = {}
        for name, field in fields.items():
            if field["type"] == ComponentType.text_input.value and self.random.random() < typo_probability:
                answers[name] = self.random.choice(INVALID_TEXTS)[: field.get("max_length")]
            elif field.get("required") or self.random.random() < 0.4:
                answers[name] = self._generate_field_value(name, field)
        return answers

    async def _generate_option_value(self, member, command, parameter):
        is_invalid = self.random.random() < INVALID_OPTION_PROBABILITY
        if parameter.choices:
            return self.random.choice(parameter.choices).value
        match parameter.type:
            case AppCommandOptionType.boolean:
                return self.random.random() < 0.5
            case AppCommandOptionType.user:
                return self._choose_user(member, is_invalid)
            case AppCommandOptionType.role:
                return self.role
            case AppCommandOptionType.channel:
                return self.club.channel
            case AppCommandOptionType.attachment:
                return ("tables.toml", self.random.choice(HOUSE_TABLES))
            case AppCommandOptionType.integer | AppCommandOptionType.number:
                return self._generate_number(parameter, is_invalid)
            case _:
                text = await self._generate_text(member, command, parameter, is_invalid)
                return text[: parameter.max_value]

    def _choose_user(self, member, is_invalid):
        if is_invalid:
            return member
        return self.random.choice([other for other in self.members if other is not member])

    def _generate_number(self, parameter, is_extreme):
        minimum = -1000 if parameter.min_value is None else parameter.min_value
        maximum = 1000 if parameter.max_value is None else parameter.max_value
        if is_extreme:
            return self.random.choice([minimum, maximum])
        value = self.random.choice(VALUES_BY_NAME.get(parameter.display_name, (1, 1, 2, 3)))
        return min(max(value, minimum), maximum)

    async def _generate_text(self, member, command, parameter, is_invalid):
        name = parameter.display_name
        if is_invalid:
            return self.random.choice(INVALID_TEXTS)
        if name in VALUES_BY_NAME:
            return str(self.random.choice(VALUES_BY_NAME[name]))
        if parameter.autocomplete:
            request_count = len(self.club.env.http_requests)
            choices = await member.actor.autocomplete(self.club.channel, command.qualified_name, name, "")
            assert_one_initial_response(self.club.env.http_requests[request_count:])
            if choices:
                return self.random.choice(choices)["value"]
        return self.random.choice(["Sword", "Looting"])

    def _generate_field_value(self, name, field):
        match ComponentType(field["type"]):
            case ComponentType.text_input:
                return str(self.random.choice(VALUES_BY_NAME.get(name, (1, 2, 3))))[: field.get("max_length")]
            case ComponentType.checkbox:
                return self.random.random() < 0.5
            case ComponentType.user_select:
                return [self.random.choice(self.members).actor]
            case ComponentType.radio_group:
                return self.random.choice(field["options"])["value"]
            case _:
                values = [option["value"] for option in field["options"]]
                maximum_count = min(2, len(values), field.get("max_values", 1))
                return self.random.sample(values, self.random.randint(1, maximum_count))
