"""A campaign played in memory, with no Discord and no database."""

import random
from collections import deque
from datetime import UTC, datetime, timedelta
from itertools import count

from bot.ledger import hash_chain
from bot.ledger.amendments import prepare_amendment_rows
from bot.ledger.prepare import prepare_rows
from bot.ledger.requests import ActionRequest, Caller
from bot.storage.schema import EntryRow
from rules.base import Member
from rules.model.actions import Survive
from rules.model.preconditions import ConfirmationTopic, Preconditions
from rules.projections.history import History
from rules.tables.results import Result

ALICE = Caller(Member("101", "Alice"))
BOB = Caller(Member("102", "Bob"))
MOD = Caller(Member("103", "Mod"), can_manage_guild=True)
LOST = Result("lost")
START_TIME = datetime(2027, 1, 1, tzinfo=UTC)
ROLL_ANYWAY = Preconditions(
    answered=(ConfirmationTopic.MISHAP, ConfirmationTopic.SCAVENGERS, ConfirmationTopic.ALLOWANCE)
)

_interaction_ids = count(1)


class ScriptedDice:
    """A die roller that returns `queued_faces`, then `default_face` if set, otherwise seeded random faces."""

    def __init__(self, seed=0):
        self.queued_faces = deque()
        self.roll_count = 0
        self.default_face = None
        self._random = random.Random(seed)

    def queue_faces(self, *faces):
        assert not self.queued_faces, f"queued_faces still has unrolled faces: {list(self.queued_faces)}"
        self.queued_faces.extend(faces)

    def __call__(self, sides):
        self.roll_count += 1
        if self.queued_faces:
            return self.queued_faces.popleft()
        return self.default_face or self._random.randint(1, sides)


def build_request(action, by=ALICE, guild_id=1, at=START_TIME, **options):
    return ActionRequest(guild_id, next(_interaction_ids), at, by, action, **options)


class InMemoryGame:
    def __init__(self, dice):
        self.dice = dice
        self.history = History.create_empty()
        self.rows = []
        self.now = START_TIME

    @property
    def campaign(self):
        return self.history.campaign

    @property
    def retinue(self):
        return self.campaign.find_active_retinue(ALICE.member.id)

    @property
    def treasury(self):
        return self.retinue.crowns, self.retinue.relics

    def advance_time(self, **duration):
        self.now += timedelta(**duration)

    def submit_action(self, action, by=ALICE, dice=(), **options):
        self.dice.queue_faces(*dice)
        rows, submit_result = prepare_rows(self.campaign, build_request(action, by, at=self.now, **options), self.dice)
        # Decode the stored rows, so that every test also checks the serialization round trip.
        for row in (row for row in rows if isinstance(row, EntryRow)):
            entries, problems = hash_chain.decode_rows([row], row.number - 1, self.campaign.head_hash)
            assert not problems
            self.rows.append(row)
            self.history = (History.create_empty() if row.number == 1 else self.history).apply_entries(entries)
        assert self.campaign == submit_result.campaign
        return submit_result.record

    def roll_survival(self, *dice, result=LOST, by=ALICE, **options):
        self.advance_time(days=7)
        return self.submit_action(
            Survive(result, **{"scavengers": max(0, len(dice) - 2), **options}), by, dice, preconditions=ROLL_ANYWAY
        )

    def submit_amendment(self, action, by=MOD, dice=(), **options):
        self.dice.queue_faces(*dice)
        rows, submit_result, self.history = prepare_amendment_rows(
            self.history, build_request(action, by, at=self.now, **options), self.dice
        )
        self.rows.append(rows[0])
        if submit_result.rejection:
            raise submit_result.rejection
        return submit_result.record
