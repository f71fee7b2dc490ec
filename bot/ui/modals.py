"""Modal construction, and stateless parsing of modal submissions."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import discord
from discord import ui

from bot.ui.custom_ids import ComponentPayload
from bot.ui.formatting import is_discord_id
from bot.ui.markdown import format_label
from bot.ui.replies import Modal
from rules import limits
from rules.errors import ActionRejectedError
from rules.model.campaign import Retinue
from rules.text import truncate_text

ModalField = ui.Label[Any]
FieldValue = str | bool | list[str]  # the value of a text input, checkbox or select menu

# Discord's limits.
MAX_SELECT_OPTIONS = 25
_MAX_CHECKBOXES = 10
_MAX_LABEL_LENGTH = 45  # and a modal's title
_MAX_HINT_LENGTH = 100  # and a menu's option


def build_modal(title: str, payload: ComponentPayload, *fields: ModalField) -> Modal:
    """Build a modal with 1 to 5 `fields`, whose submission is routed by `payload`."""
    modal = Modal(format_label(title, _MAX_LABEL_LENGTH), payload)
    for field in fields:
        modal.add_item(field)
    modal.stop()  # submissions are routed by custom id, so discord.py need not store the modal
    return modal


def format_modal_title(label: str, retinue: Retinue) -> str:
    """Return a modal title, with `label` truncated so that the name of `retinue` is visible."""
    return f"{truncate_text(label, 24)}: {retinue.name}"


def build_number_field(
    name: str, label: str, hint: str | None = None, *, value: int | None = None, required: bool = False
) -> ModalField:
    """Build the integer input `name`, which `ModalValues.parse_amount` parses."""
    return build_text_field(name, label, hint, max_length=12, value=value, required=required)


def build_text_field(
    name: str, label: str, hint: str | None = None, *, max_length: int, value: object = None, required: bool = False
) -> ModalField:
    """Build a text input for up to `max_length` characters, prefilled with `value`."""
    default = None if value is None else str(value)
    text_input: ui.TextInput[Any] = ui.TextInput(
        custom_id=name, default=default, max_length=max_length, required=required
    )
    return _wrap_in_label(text_input, label, hint)


def build_select_field(
    name: str,
    label: str,
    hint: str | None = None,
    *,
    options: Mapping[int, str] | Mapping[str, str],
    selected: Collection[object] = (),
    allow_multiple: bool = False,
    required: bool = False,
) -> ModalField:
    """Build a select menu of `options`, which are labels by id, with the ids in `selected` preselected."""
    select: ui.Select[Any] = ui.Select(
        custom_id=name,
        options=[
            discord.SelectOption(label=format_label(text, _MAX_HINT_LENGTH), value=str(id), default=id in selected)
            for id, text in options.items()
        ],
        min_values=1 if required else 0,
        max_values=len(options) if allow_multiple else 1,
        required=required,
    )
    return _wrap_in_label(select, label, hint)


def build_checkbox_group_field(
    name: str, label: str, hint: str | None = None, *, options: Mapping[int, str], selected: Collection[int] = ()
) -> ModalField:
    """Build checkboxes for `options`, which take one tap each, or a multi-select menu if there are too many."""
    if len(options) > _MAX_CHECKBOXES:
        return build_select_field(name, label, hint, options=options, selected=selected, allow_multiple=True)
    checkbox_group: ui.CheckboxGroup[Any] = ui.CheckboxGroup(
        custom_id=name,
        options=[
            discord.CheckboxGroupOption(
                label=format_label(text, _MAX_HINT_LENGTH), value=str(id), default=id in selected
            )
            for id, text in options.items()
        ],
        min_values=0,
        max_values=len(options),
        required=False,
    )
    return _wrap_in_label(checkbox_group, label, hint)


def build_radio_field(name: str, label: str, hint: str | None = None, *, options: Mapping[str, str]) -> ModalField:
    """Build a required choice of one of `options`, which are labels by value, with none selected."""
    choices = [discord.RadioGroupOption(label=text, value=value) for value, text in options.items()]
    return _wrap_in_label(ui.RadioGroup(custom_id=name, options=choices, required=True), label, hint)


def build_member_field(name: str, label: str, hint: str, *, selected: Iterable[int], max_values: int) -> ModalField:
    select: ui.UserSelect[Any] = ui.UserSelect(
        custom_id=name,
        min_values=0,
        max_values=max_values,
        required=False,
        default_values=[discord.Object(member, type=discord.User) for member in selected if is_discord_id(member)],
    )
    return _wrap_in_label(select, label, hint)


def build_checkbox_field(name: str, label: str, hint: str) -> ModalField:
    return _wrap_in_label(ui.Checkbox(custom_id=name), label, hint)


def _wrap_in_label(component: ui.Item[Any], label: str, hint: str | None) -> ModalField:
    description = format_label(hint, _MAX_HINT_LENGTH) if hint else None
    return ui.Label(text=format_label(label, _MAX_LABEL_LENGTH), description=description, component=component)


def prefill_modal(modal: Modal, values: Mapping[str, FieldValue]) -> None:
    """Set the field defaults of `modal` to the previously submitted `values`."""
    for label in modal.children:
        assert isinstance(label, ui.Label)
        field = label.component
        value = values.get(getattr(field, "custom_id", ""))
        if isinstance(field, ui.TextInput) and isinstance(value, str):
            field.default = value or None
        elif isinstance(field, ui.Checkbox) and isinstance(value, bool):
            field.default = value
        elif isinstance(field, ui.UserSelect) and isinstance(value, list):
            field.default_values = [discord.Object(int(member), type=discord.User) for member in value]
        elif isinstance(field, ui.Select | ui.CheckboxGroup) and isinstance(value, list):
            for option in field.options:
                option.default = option.value in value
        elif isinstance(field, ui.RadioGroup):
            for radio_option in field.options:
                radio_option.default = radio_option.value == value


class ModalValues:
    """A submitted modal's values, by field name. A missing field reads as empty."""

    def __init__(self, labels: Iterable[Any]) -> None:
        self.raw_values: dict[str, FieldValue] = {}
        for label in labels:
            field = label["component"]
            value = field.get("values", field.get("value"))
            if value is not None:
                self.raw_values[field["custom_id"]] = value

    def get_text(self, name: str) -> str:
        return str(self.raw_values.get(name, "")).strip()

    def is_checked(self, name: str) -> bool:
        return self.raw_values.get(name) is True

    def get_selected(self, name: str) -> list[str]:
        """Return the values selected in the select menu or checkbox group `name`."""
        value = self.raw_values.get(name)
        return value if isinstance(value, list) else []

    def get_ids(self, name: str) -> tuple[int, ...]:
        return tuple(map(int, self.get_selected(name)))

    def get_id(self, name: str) -> int | None:
        """Return the id selected in the single-select menu `name`, or None."""
        return next(iter(self.get_ids(name)), None)

    def parse_amount(self, name: str, label: str, maximum: int = limits.MAX_AMOUNT, *, unit: str = "") -> int:
        """Parse the field `name` as an integer from 0 to `maximum`, with an optional `unit` suffix. Empty means 0."""
        text = self.get_text(name) or "0"
        if unit:
            text = re.sub(rf"(?<=\d) ?{unit}s?$", "", text, flags=re.IGNORECASE)
        if not re.fullmatch(r"\+?(\d+|\d{1,3}(,\d{3})+)", text):
            raise ActionRejectedError(f"{label} must be a whole number, not “{text}”.")
        return limits.validate_range(label, int(text.replace(",", "")), 0, maximum)
