"""Sends seeded random interactions to a club, and checks the response invariants after each one."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from random import Random

from discord import ComponentType, MessageFlags, app_commands
from simcord.actors import _component_interaction

from tests.support.club import DAY, HOUR, WEEK, CapturedResponse, ClubMember
from tests.support.random_input import RandomInput, assert_one_initial_response

# Relative frequencies. A command that is not listed has weight 1.
COMMAND_WEIGHTS = {
    "survive": 12,
    "gain": 2,
    "ledger fix": 2.5,
    "campaign season": 0.3,
    "campaign erase": 0.2,
    "export": 0.1,
    "help": 0.1,
    "odds": 0.1,
    "standings": 0.1,
}
MODERATOR_GROUPS = ("ledger", "campaign")
TIME_STEPS_SECONDS = (60, HOUR, 7 * HOUR, DAY, 4 * DAY, WEEK + DAY)


@dataclass(frozen=True)
class ObservedButton:
    """A button as `recipient` first saw it. A later update may have removed it from `message`."""

    recipient: ClubMember
    message: object
    label: str
    custom_id: str

    @property
    def kind(self):
        return remove_numbers(self.label)


class RandomDriver:
    def __init__(self, club, seed):
        self.club = club
        self.random = Random(seed)
        self.members = [club.alice, club.bob, club.mod]
        self.input = RandomInput(club, self.members, self.random)
        commands = club.env.bot.tree.walk_commands()
        self.commands = [command for command in commands if isinstance(command, app_commands.Command)]
        self.entry_keys = []  # (season, number, hash), in ledger order
        self.roll_entry_numbers = []
        self.voided_entry_numbers = []
        self.buttons = []
        self.latest_buttons = []
        self.abandoned_modals = []
        self.step_log = []
        self.action_counts = Counter()
        self.button_counts = Counter()
        self.modal_counts = Counter()
        self.outcome_counts = Counter()
        self.question_kinds = set()  # private replies, identified by their first two buttons

    async def run(self, interaction_count):
        """Send at least `interaction_count` interactions. A failure's note lists the steps that led to it."""
        try:
            while self.outcome_counts["interaction"] < interaction_count:
                await self._run_step()
        except Exception as error:
            error.add_note("Last steps:\n" + "\n".join(self.step_log[-25:]))
            raise

    async def _run_step(self):
        if self.latest_buttons and self._sample_boolean(self._get_follow_up_probability()):
            await self._press_button(self._choose_button(self.latest_buttons))
        elif self.buttons and self._sample_boolean(0.3):
            candidates = self.buttons if self._sample_boolean(0.3) else self.buttons[-30:]
            await self._press_button(self._choose_button(candidates))
        elif self.abandoned_modals and self._sample_boolean(0.1):
            self.outcome_counts["late submission"] += 1
            await self._submit_modal(self.abandoned_modals.pop(0))
        elif self._sample_boolean(0.12):
            seconds = self.random.choice(TIME_STEPS_SECONDS)
            self.step_log.append(f"wait {seconds} s")
            await self.club.advance_time(seconds)
        else:
            await self._send_command()

    def _sample_boolean(self, probability):
        return self.random.random() < probability

    def _get_follow_up_probability(self):
        """Return the probability of pressing a button on the latest reply, which is higher if one is rarely pressed."""
        press_count = min(self.button_counts[button.kind] for button in self.latest_buttons)
        return 0.9 if press_count < 5 else 0.35

    def _choose_entry_number(self, command_name):
        """Return a value for an `entry` option: often a recent roll or voided entry, and sometimes no entry."""
        numbers = self.voided_entry_numbers if command_name == "ledger restore" else self.roll_entry_numbers
        if numbers and self._sample_boolean(0.6):
            return self.random.choice(numbers[-3:])
        entry_count = self.entry_keys[-1][1] if self.entry_keys else 0
        return max(1, entry_count - self.random.randint(-1, 6))

    def _choose_button(self, buttons):
        """Return one of `buttons`, preferring the kinds that have been pressed least."""
        weights = [1 / (1 + self.button_counts[button.kind]) ** 2 for button in buttons]
        return self.random.choices(buttons, weights)[0]

    async def _send_command(self):
        weights = [COMMAND_WEIGHTS.get(command.qualified_name, 1) for command in self.commands]
        command = self.random.choices(self.commands, weights)[0]
        name = command.qualified_name
        member = self.random.choices(self.members, weights=[3, 3, 1])[0]
        if name.startswith(MODERATOR_GROUPS) and self._sample_boolean(0.9):
            member = self.club.mod
        options = await self.input.generate_options(member, command, self._choose_entry_number(name))
        for _ in range(2 if self._sample_boolean(0.1) else 1):
            response = await self._check_interaction(
                member, f"/{name} {format_values(options)}", member(name, **options)
            )
        await self._handle_modal(response)

    async def _press_button(self, button):
        member = button.recipient
        if not button.message.ephemeral and self._sample_boolean(0.25):
            member = self.random.choice(self.members)
        self.button_counts[button.kind] += 1
        replies = []
        for _ in range(2 if self._sample_boolean(0.2) else 1):
            message = self._get_channel_messages().get(button.message.id)
            if message is None:
                self.latest_buttons = []
                break
            if json.dumps(button.custom_id) not in json.dumps(message.components):
                self.outcome_counts["removed button"] += 1
            # SimCord's public `click` rejects a removed button, which a client that lags behind an update can send.
            data = {"custom_id": button.custom_id, "component_type": ComponentType.button.value}
            interaction = member.run_interaction(
                _component_interaction(member.actor, message, data), pressed=button.message
            )
            description = f"presses {button.label!r} on message {button.message.id}"
            replies.append(await self._check_interaction(member, description, interaction))
        for response in replies:
            await self._handle_modal(response)

    async def _handle_modal(self, response):
        if not response.modal:
            return
        if self._sample_boolean(0.15):
            self.abandoned_modals.append(response)
        else:
            await self._submit_modal(response)

    async def _submit_modal(self, modal_response: CapturedResponse):
        title = modal_response.modal["title"]
        self.modal_counts[remove_numbers(title.partition(":")[0])] += 1
        member = modal_response.member
        typo_probability = 0.7 if self._sample_boolean(0.3) else 0
        answers = self.input.generate_answers(modal_response.fields, typo_probability)
        for _ in range(2 if self._sample_boolean(0.25) else 1):
            # SimCord rejects a second submission, which a client sends when it retries after a timeout.
            modal_response.result._interaction.modal_consumed = False
            interaction = member.run_interaction(
                member.actor.submit_modal(modal_response.result, answers), pressed=modal_response.pressed_message
            )
            response = await self._check_interaction(member, f"submits {title!r} {format_values(answers)}", interaction)
            if response.is_private:
                self.outcome_counts["refused submission"] += 1

    async def _check_interaction(self, member, description, interaction):
        """Await `interaction`, assert the invariants, and return its reply."""
        self.step_log.append(f"{member.actor.name} {description}")
        response = await interaction
        self.step_log.append(f"    {format_reply(response)}")

        assert_one_initial_response(response.requests)
        assert response.modal or response.messages, "the interaction was deferred and never answered"

        new_entries = await self._read_new_entries()
        if response.modal or response.is_private:
            assert not new_entries, f"a rejection, confirmation prompt or modal recorded {list(new_entries)}"
        for entry_marker, entry in new_entries.items():
            is_automatic_opening = entry["number"] == 1 and len(new_entries) > 1
            assert is_automatic_opening or self._is_shown_in_public(entry_marker), (
                f"no public message shows {entry_marker}"
            )
            self._count_entry(entry)

        self.latest_buttons = list(extract_buttons(response))
        self.buttons += self.latest_buttons
        self.outcome_counts["interaction"] += 1
        if response.is_private and self.latest_buttons:
            self.question_kinds.add(tuple(button.kind for button in self.latest_buttons[:2]))
        elif response.is_private:
            self.outcome_counts["private reply without buttons"] += 1
        return response

    def _count_entry(self, entry):
        action = entry["action"]
        self.action_counts[action["type"]] += 1
        if action["type"] == "Survive":
            self.roll_entry_numbers.append(entry["number"])
        elif action["type"] == "Void":
            self.voided_entry_numbers.append(action["entry"])

    async def _read_new_entries(self):
        """Return the entries added since the last call, by the number and hash prefix that their cards show."""
        keys = await self.club.execute_sql("SELECT season, number, hash FROM entries ORDER BY season, number")
        known_count = len(self.entry_keys)
        assert keys[:known_count] == self.entry_keys, "an earlier entry was changed or deleted"
        self.entry_keys = keys
        entries = {}
        for _, number, entry_hash in keys[known_count:]:
            [(body,)] = await self.club.execute_sql(f"SELECT body FROM entries WHERE hash = '{entry_hash}'")
            entries[f"#{number} · {entry_hash[:12]}"] = json.loads(body)["entry"]
        return entries

    def _get_channel_messages(self):
        return self.club.env.backend.messages.get(self.club.channel.id, {})

    def _is_shown_in_public(self, entry_marker):
        for message in reversed(self._get_channel_messages().values()):
            if (
                not message.flags & MessageFlags.ephemeral.flag
                and entry_marker in f"{message.content} {message.embeds}"
            ):
                return True
        return False


def remove_numbers(text):
    return re.sub(r"\d[\d,]*", "", text)


def extract_buttons(response):
    """Yield the enabled buttons on the messages of `seen`."""
    for message in response.messages:
        for row in message.components:
            for component in row["components"]:
                if "label" in component and "custom_id" in component and not component.get("disabled"):
                    yield ObservedButton(
                        recipient=response.member,
                        message=message,
                        label=component["label"],
                        custom_id=component["custom_id"],
                    )


def format_reply(response):
    if response.modal:
        return f"modal: {response.modal['title']}"
    return f"{'public' if response.is_public else 'private'}: {response.text[:120]!r}"


def format_values(values):
    """Return options or modal answers as `name:value` text, with members by name."""
    return " ".join(f"{name}:{format_value(value)}" for name, value in values.items())


def format_value(value):
    if isinstance(value, list):
        return ",".join(map(format_value, value))
    if isinstance(value, ClubMember):
        return value.actor.name
    return getattr(value, "name", None) or repr(value)
