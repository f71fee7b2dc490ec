"""Dice rolling, dice notation parsing and the Reward Roll Rule."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Self

from rules import limits
from rules.base import FrozenStruct
from rules.errors import ActionRejectedError
from rules.text import normalize_whitespace, truncate_text

MISHAP_TOTAL = 2
BONUS_TOTAL = 12

Faces = tuple[int, ...]
RollPurpose = str  # "pool", "surcharge", "location", or for a scenario's other die, such as a d8, "location d8"
Roller = Callable[[int], int]  # sides in, face out

_DASH_PATTERN = re.compile("[‐‑‒–—−]")
_DICE_PATTERN = re.compile(r"(?P<count>[0-9]{0,6}) ?d ?(?P<sides>[0-9]{1,6}|%)")
_ROLL_PATTERN = re.compile(rf"(?P<dice>{_DICE_PATTERN.pattern})( ?(?P<sign>[-+]) ?(?P<modifier>[0-9]{{1,6}}))?")
_DICE_MENTION_PATTERN = re.compile(r"(?<![a-z])d ?[0-9%]|[0-9]df?\b")
_FACE_SEPARATOR_PATTERN = re.compile(r"(?:[-+ ,;/&、\[\]]|and)+")


class DiceRollCache:
    """The dice rolled for one ledger entry. Faces are cached, so an amendment cannot reroll them."""

    def __init__(self, roller: Roller, kept: Mapping[RollPurpose, Faces] | None = None) -> None:
        self._roller = roller
        self.dice: dict[RollPurpose, Faces] = dict(kept or {})

    def roll_faces(self, purpose: RollPurpose, count: int = 1, sides: int = 6) -> Faces:
        """Return the first `count` faces for `purpose`, rolling only those that are not cached."""
        faces = self.dice.get(purpose, ())
        if len(faces) < count:
            faces += tuple(self._roller(sides) for _ in range(count - len(faces)))
            self.dice[purpose] = faces
        return faces[:count]


class Dice(FrozenStruct):
    """Dice to add up, such as 2d6; or the wargamer's d66, two d6 read as tens and units."""

    count: int
    sides: int
    d66: bool = False

    @classmethod
    def from_notation(cls, text: str) -> Self | None:
        """Parse `text` from a table or stored entry. Return None if it is not dice. `parse_roll` is stricter."""
        match = _DICE_PATTERN.fullmatch(normalize_notation(text).replace(" ", ""))
        if not match:
            return None
        count = int(match["count"] or 1)
        sides = int(match["sides"].replace("%", "100"))
        if count == 1 and sides == 66:
            return cls(count=2, sides=6, d66=True)
        return cls(
            count=limits.validate_range("The number of dice", count, 1, limits.MAX_DICE),
            sides=limits.validate_range("A die's sides", sides, 2, limits.MAX_DIE_SIDES),
        )

    def __str__(self) -> str:
        if self.d66:
            return "d66"
        if self.count == 1:
            return f"d{self.sides}"
        return f"{self.count}d{self.sides}"

    @property
    def totals(self) -> Sequence[int]:
        """Every total that these dice can show, from the lowest."""
        if self.d66:
            return [10 * tens + units for tens in range(1, 7) for units in range(1, 7)]
        return range(self.count, self.count * self.sides + 1)

    def get_natural_total(self, faces: Faces) -> int:
        """Return the unmodified total of `faces`. In a larger pool, only the highest dice count."""
        if self.d66:
            return 10 * faces[0] + faces[1]
        return sum(sorted(faces)[-self.count :])

    def shift_total(self, natural: int, steps: int) -> int:
        """Return the total `steps` indices from `natural` in `totals`, clamped to its bounds."""
        totals = self.totals
        index = totals.index(natural) + steps
        return totals[min(max(index, 0), len(totals) - 1)]

    def apply_modifier(self, natural: int, modifier: int) -> int:
        """Add `modifier` to `natural` for a roll with no table. A d66 counts results, so 16 + 1 is 21."""
        if self.d66:
            return self.shift_total(natural, modifier)
        return natural + modifier

    def parse_faces(self, text: str) -> Faces:
        """Parse `text` as exactly one face for each die."""
        if self.d66 and re.fullmatch("[1-6]{2}", normalize_notation(text)):
            return tuple(map(int, normalize_notation(text)))  # as a total or as two dice, it is the same roll
        faces = parse_table_dice(text, self.sides, min_count=1)
        if len(faces) == self.count:
            return faces
        expected = "one number" if self.count == 1 else f"{self.count} numbers, one for each die and not their total"
        raise ActionRejectedError(
            f"{self} takes {expected}, and "
            f"“{truncate_text(normalize_whitespace(text), 40)}” reads as {_format_faces(faces)}."
        )


TWO_D6 = Dice(count=2, sides=6)


def get_kept_indices(pool: Faces) -> list[int]:
    """Return the indices of the two highest dice in `pool`."""
    return sorted(range(len(pool)), key=lambda index: -pool[index])[:2]


def get_reward_total(natural: int, modifier: int) -> int:
    """Return `natural` plus `modifier`, clamped to 3-11. A natural 2 or 12 ignores `modifier`."""
    if natural in (MISHAP_TOTAL, BONUS_TOTAL):
        return natural
    return min(max(natural + modifier, MISHAP_TOTAL + 1), BONUS_TOTAL - 1)


def normalize_notation(text: str) -> str:
    """Return `text` in lower case, with ASCII digits, dashes and spaces."""
    return _DASH_PATTERN.sub("-", normalize_whitespace(unicodedata.normalize("NFKC", text))).lower()


def parse_roll(text: str) -> tuple[Dice, int] | None:
    """Parse `text`, such as `2d6+1` or `d%`, into dice and a modifier. Return None if it mentions no dice."""
    notation = normalize_notation(text)
    quoted = f"“{truncate_text(normalize_whitespace(text), 40)}”"
    if not _DICE_MENTION_PATTERN.search(notation):
        return None
    if re.search("[0-9] [0-9]", notation):
        raise ActionRejectedError(
            f"{quoted} has two numbers with only a space between them, so it could mean several things.\n"
            "Write 2d6 for two dice, or d6+2 for one die and a modifier."
        )
    match = _ROLL_PATTERN.fullmatch(notation)
    dice = Dice.from_notation(match["dice"]) if match else None
    if not match or not dice:
        raise ActionRejectedError(
            f"{quoted} is more than Warchest rolls, which is one kind of dice and a modifier.\n"
            "Write it like d6, 2d6+1, d3-1, d66 or d%."
        )
    if dice.sides == 66:
        raise ActionRejectedError(
            f"{quoted} cannot be added up, as a d66 is read as tens and units.\nRoll d66 once for each."
        )
    if not match["modifier"]:
        return dice, 0
    return dice, limits.validate_modifier(int(match["sign"] + match["modifier"]))


def parse_table_dice(text: str | None, sides: int = 6, *, min_count: int = 2) -> Faces:
    """Parse `text`, such as `6 4 1`, `6,4,1`, `6-4-1` or `641`, into the faces of a pool.

    For a roll of known dice, such as one d6 or a d66, use `Dice.parse_faces`.
    """
    if text is None:
        return ()
    notation = normalize_notation(text)
    quoted = f"“{truncate_text(normalize_whitespace(text), 40)}”"
    example = _format_faces((sides, sides // 2 + 1, 1))
    invalid_dice_error = ActionRejectedError(
        f"{quoted} is not a set of dice. Type each die from 1 to {sides}, like {example}, and no total."
    )
    numbers = [number for number in _FACE_SEPARATOR_PATTERN.split(notation) if number]
    if not numbers or not all(re.fullmatch("[0-9]{1,99}", number) for number in numbers):
        raise invalid_dice_error
    if _has_modifier(notation):
        raise ActionRejectedError(
            f"{quoted} seems to hold a modifier. Type only the dice, like {example}, and use modifier."
        )

    faces = tuple(face for number in numbers for face in _parse_digit_run(number, sides))
    if not all(1 <= face <= sides for face in faces):
        raise invalid_dice_error
    max_count = 2 + limits.MAX_SCAVENGERS
    if not min_count <= len(faces) <= max_count:
        raise ActionRejectedError(
            f"Type from {min_count} to {max_count} dice, like {example}, and no total. {quoted} has {len(faces)}."
        )
    return faces


def _has_modifier(notation: str) -> bool:
    """Return whether a sign in `notation` is a modifier (`6 4-1`, `6 +1`), not a separator (`6-4-1`, `6 + 4`)."""
    if re.search("(^| )[-+][0-9]", notation):
        return True
    separators = {separator.strip() for separator in _FACE_SEPARATOR_PATTERN.findall(notation)}
    return len(separators) > 1 and not separators.isdisjoint({"+", "-"})


def _parse_digit_run(number: str, sides: int) -> Faces:
    """Parse `number` as one face if `sides` has several digits, and otherwise as one face per digit."""
    if (sides, number) in ((10, "0"), (100, "00")):
        return (sides,)  # as these dice print their highest face
    if sides > 9:
        return (int(number),)
    faces = tuple(map(int, number))
    if len(faces) == 2 and 0 not in faces and int(number) <= 2 * sides:
        raise ActionRejectedError(
            f"“{number}” could be a total, or the dice {_format_faces(faces)}.\n"
            f"Type each die with a space between: {_format_faces(faces)}, or the dice that made {number}."
        )
    return faces


def _format_faces(faces: Faces) -> str:
    return " ".join(map(str, faces))
