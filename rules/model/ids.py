"""Ids of retinues, fighters, items, battles and rolls, derived from the entry that created them."""


def build_id(season: int, number: int, position: int = 0) -> int:
    """Return an id derived from `season`, entry `number` and `position`, stable across amendments and seasons."""
    return (season * 1_000_000 + number) * 100 + position


def parse_id(object_id: int) -> tuple[int, int]:
    """Return the season and entry number encoded in `object_id`."""
    return divmod(object_id // 100, 1_000_000)
