"""A scenario. Battles and rolls store a copy, so this is a stored type."""

from rules.base import FrozenStruct
from rules.tables.results import Outcome
from rules.tables.ruleset import Table

NO_SCENARIO_NAME = "none"  # the option value with which a fix removes a battle's scenario


class Rewards(FrozenStruct):
    crowns: int = 0
    relics: int = 0


class Scenario(FrozenStruct):
    name: str
    # With neither of these two, the location is rolled on the Battlefield Location Table.
    location: str | None = None
    location_table: Table | None = None
    winner_crowns: int = 0  # in addition to `crowns`
    winner_relics: int = 0  # in addition to `relics`
    crowns: int = 0
    relics: int = 0
    experience: int = 0  # for each fighter who meets `experience_for`
    experience_for: str = ""

    @property
    def location_names(self) -> list[str]:
        """The names in `location` or `location_table`. Empty if the scenario has neither."""
        if self.location_table:
            return list(dict.fromkeys(row.name for row in self.location_table.rows))
        return [self.location] if self.location else []

    def get_rewards(self, outcome: Outcome) -> Rewards:
        if outcome == "won":
            return Rewards(crowns=self.crowns + self.winner_crowns, relics=self.relics + self.winner_relics)
        return Rewards(crowns=self.crowns, relics=self.relics)
