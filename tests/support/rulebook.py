"""The rulebook's values, transcribed independently of the tables file that they verify."""

PRICES = {1: 15, 2: 30, 3: 40, 4: 55, 5: 70, 6: 80, 7: 95, 8: 110}
LOCATIONS = {1: "Ruins", 2: "Chapel", 3: "Abandoned Village", 4: "Hidden Grove", 5: "Ancient Road", 6: "Graveyard"}

# The row index for each total from 2 to 12.
ROW_INDEX_BY_TOTAL = dict(zip(range(2, 13), (0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6), strict=True))

# Name, Relics, Crowns, and effect key.
SURVIVAL = {
    "Generic": [
        ("Hounded Retreat", 0, 0, "miss"), ("Empty Road", 0, 0, ""), ("Loose Supplies", 0, 10, ""),
        ("Useful Salvage", 0, 15, ""), ("Found Relic", 1, 0, ""), ("Lucky Cache", 1, 10, ""),
        ("Hidden Waystation", 2, 0, ""),
    ],
    "Ruins": [
        ("Collapse", 0, 0, "doom"), ("Picked Clean", 0, 10, ""), ("Broken Goods", 0, 0, "weapon"),
        ("Buried Relic", 1, 0, ""), ("Sealed Cache", 1, 15, ""), ("Hidden Vault", 2, 0, ""),
        ("Deep Vault", 2, 30, ""),
    ],
    "Chapel": [
        ("Profane Omen", 0, 0, "sa"), ("Cold Ashes", 0, 10, ""), ("Votive Goods", 0, 15, ""),
        ("Reliquary Shard", 1, 0, ""), ("Hidden Alms", 1, 15, ""), ("Consecrated Relic", 2, 0, ""),
        ("Saint's Reliquary", 2, 0, "xp"),
    ],
    "Abandoned Village": [
        ("Cellar Trap", 0, 0, "hits"), ("Spoiled Stores", 0, 10, ""), ("Household Goods", 0, 15, ""),
        ("Buried Box", 1, 0, ""), ("Village Hoard", 1, 15, ""), ("Hidden Cellar", 2, 0, ""),
        ("Forgotten Strongbox", 2, 30, ""),
    ],
    "Hidden Grove": [
        ("Living Thorns", 0, 0, "miss"), ("Bitter Roots", 0, 10, ""), ("Useful Herbs", 0, 15, ""),
        ("Root-Wrapped Relic", 1, 0, ""), ("Old Grove Shrine", 1, 15, ""), ("Green Hollow", 2, 0, ""),
        ("Heartwood Cache", 2, 0, "xp"),
    ],
    "Ancient Road": [
        ("Roadside Ambush", 0, 0, "doom"), ("Empty Milestone", 0, 10, ""), ("Lost Pack", 0, 15, ""),
        ("Toll Relic", 1, 0, ""), ("Merchant Cache", 1, 15, ""), ("Buried Road Shrine", 2, 0, ""),
        ("Crown Road Cache", 2, 30, ""),
    ],
    "Graveyard": [
        ("Open Grave", 0, 0, "sa"), ("Bone Scraps", 0, 10, ""), ("Grave Goods", 0, 15, ""),
        ("Buried Relic", 1, 0, ""), ("Crypt Cache", 1, 15, ""), ("Old Mausoleum", 2, 0, ""),
        ("Noble Tomb", 2, 0, "xp"),
    ],
}  # fmt: skip

# Name and allowance for each total.
MARKET = {
    2: ("Swindled", 0),
    **dict.fromkeys((3, 4), ("Missed Contact", 0)),
    **dict.fromkeys((5, 6), ("Supply and Demand", 1)),
    **dict.fromkeys((7, 8), ("Limited Supply", 1)),
    **dict.fromkeys((9, 10, 11), ("Available", 3)),
    12: ("Open Market", None),
}


def get_reward_total(dice, modifier=0):
    """Return the Reward Roll Rule total of `dice` and `modifier`, by brute force over all pairs."""
    best = max(dice[i] + dice[j] for i in range(len(dice)) for j in range(i))
    if all(die == 1 for die in dice):
        return 2
    if dice.count(6) >= 2:
        return 12
    return sorted((3, best + modifier, 11))[1]
