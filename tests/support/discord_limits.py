"""Assertions for the limits in Discord's API documentation."""

import re

_OPTION_COUNTS = {3: range(1, 26), 21: range(2, 11), 22: range(1, 11)}  # select menu, radio group, checkbox group


def get_utf16_length(text):
    return len((text or "").encode("utf-16-le")) // 2


def check_content(content):
    """Assert that `content` fits and is not empty, since a member who disables link previews sees no embeds."""
    assert 1 <= get_utf16_length(content) <= 2000


def check_embeds(embeds):
    assert len(embeds) <= 10
    total_length = 0
    for embed in embeds:
        texts = (embed.title, 256), (embed.description, 4096), (embed.footer.text, 2048), (embed.author.name, 256)
        assert all(get_utf16_length(text) <= max_length for text, max_length in texts)
        assert not embed.fields
        total_length += sum(get_utf16_length(text) for text, _ in texts)
    assert total_length <= 6000
    assert sum(count_markdown_elements(embed.description or "") for embed in embeds) <= 200


def count_markdown_elements(markdown):
    """Count the styled spans, headings and `<...>` tags in `markdown`. Clients render about 200 of a message."""
    text = re.sub(r"\\.", "", markdown)
    span_count = sum(text.count(delimiter) // 2 for delimiter in ("**", "~~", "`"))
    return span_count + text.count("<") + len(re.findall(r"^(#+|-#) ", text, flags=re.MULTILINE))


def check_buttons(rows):
    assert len(rows) <= 5
    assert all(len(row["components"]) <= 5 for row in rows)
    buttons = [button for row in rows for button in row["components"]]
    assert all(1 <= len(button["label"]) <= 80 and len(button["custom_id"]) <= 100 for button in buttons)
    assert len({button["custom_id"] for button in buttons}) == len(buttons)


def check_modal(modal):
    assert 1 <= len(modal["title"]) <= 45
    assert len(modal["custom_id"]) <= 100
    assert 1 <= len(modal["components"]) <= 5
    for label in modal["components"]:
        field = label["component"]
        assert len(label["label"]) <= 45
        assert len(label.get("description") or "") <= 100
        assert (field.get("max_length") or 1) <= 4000
        if "min_values" in field:
            assert field["min_values"] >= 1 or field["required"] is False
            assert 1 <= field["max_values"] <= min(25, len(field.get("options", range(25))))
        if "options" in field:
            assert len(field["options"]) in _OPTION_COUNTS[field["type"]]
        assert all(len(option["label"]) <= 100 and len(option["value"]) <= 100 for option in field.get("options", ()))


def check_choices(choices):
    assert len(choices) <= 25
    assert all(1 <= len(choice["name"]) <= 100 and len(str(choice["value"])) <= 100 for choice in choices)


def check_command(command):
    """Validate `command` and return its character count towards the limit of 8,000."""
    options = command.get("options", [])
    assert re.fullmatch(r"[-_a-z0-9]{1,32}", command["name"])
    assert 1 <= len(command["description"]) <= 100
    assert command["description"] != "…", f"{command['name']} has no description"
    assert len(options) <= 25
    assert len({option["name"] for option in options}) == len(options)
    required = [bool(option.get("required")) for option in options]
    assert required == sorted(required, reverse=True)
    choices = command.get("choices", [])
    check_choices(choices)
    assert not (choices and command.get("autocomplete"))
    character_count = len(command["name"] + command["description"]) + sum(
        len(c["name"] + str(c["value"])) for c in choices
    )
    character_count += sum(map(check_command, options))
    assert character_count <= 8000
    return character_count
