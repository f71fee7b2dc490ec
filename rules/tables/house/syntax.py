"""Parse a tables file into a tree of keys and values.

Each statement goes to `tomllib` separately, so every node has a line number and one error does not hide the next.
Beyond TOML, this accepts curly quotes, a code fence, and unquoted rolls, dice and table names.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field

from rules import limits
from rules.errors import ActionRejectedError
from rules.tables.house.errors import ErrorCollector, Line
from rules.tables.house.hints import suggest_correction

_TOKEN = re.compile(
    r"""
      (?P<comment> \# [^\n]* | ```\w* )
    | (?P<newline> \n \s* )
    | (?P<string>  "{3} (?: [^"\\]++ | \\[\s\S] | "(?!"") )*+ (?: "{3,5} )? | '{3} [\s\S]*? (?: '{3,5} | \Z )
                 | " (?: [^"\\\n]++ | \\. )*+ " | ' [^'\n]*+ ' )
    | [“”„] (?P<curly> [^“”„"\n]*+ ) [“”"]
    | (?P<other>   " [^\n]* | [^\#\n"'“”„]++ | . )
    """,
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(r"""(?!\[)(?P<key>(?:"[^"]*+"|'[^']*+'|[<>]=|[^="'\n])++)=(?P<value>.*)""", re.DOTALL)
_HEADING = re.compile(r"""\[(?!\[)(?:\s*+(?P<section>\w++)\s*+\.)?(?P<name>.*["'] *|[^\[\]\n]+)\]""")
_BARE_DICE = re.compile(r"\s*([0-9]*[dD](?:[0-9]+|%))")
# These bound the time and recursion depth of `tomllib`, and exceed what the largest tables need.
_MAX_TOKENS = 150_000
_MAX_TOKEN_LENGTH = 2500
_MAX_NESTING = 120


@dataclass
class Node:
    """A key with its value or its children. A duplicate key has two nodes, and `groups` holds the later."""

    key: str
    line: Line
    value: object = None  # None for a TOML table
    children: list[Node] = field(default_factory=list)
    groups: dict[str, Node] = field(default_factory=dict)

    def add_child(self, path: list[str], value: object, line: Line) -> Node:
        """Insert `value` at the dotted `path` below this node, and return its node."""
        key, *remaining_path = path
        if remaining_path:
            parent = self.groups.get(key) or self.add_child([key], {}, line)
            return parent.add_child(remaining_path, value, line)
        child = Node(key=key, line=line)
        self.children.append(child)
        if isinstance(value, dict):
            self.groups[key] = child
            for nested_key, nested_value in value.items():
                child.add_child([nested_key], nested_value, line)
        else:
            child.value = value
        return child


def check_size(size: int) -> None:
    """Raise `ActionRejectedError` if `size`, in bytes, exceeds the limit for a tables file."""
    if size > limits.MAX_TABLES_FILE_BYTES:
        raise ActionRejectedError(
            f"That file is {size:,} bytes, and the limit is {limits.MAX_TABLES_FILE_BYTES // 1024**2} MiB."
        )


def parse_document(data: bytes) -> Node:
    """Return the root node of `data`. Raises a `ActionRejectedError` that lists every syntax error."""
    check_size(len(data))
    try:
        text = re.sub("\r\n?", "\n", data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ActionRejectedError(
            "That file is not UTF-8 text. Save it as plain text with the UTF-8 encoding."
        ) from None
    errors = ErrorCollector("Nothing changed. Broken syntax can hide other problems, so fix it and load it again.")
    root = section = Node(key="", line=Line(1, ""))
    for line in _split_statements(text):
        try:
            if heading := _HEADING.fullmatch(line.text):
                section = root.add_child(_parse_key(line.text[1:-1], heading["section"], heading["name"]), {}, line)
            elif assignment := _ASSIGNMENT.fullmatch(line.text):
                path = _parse_key(assignment["key"], assignment["key"])
                section.add_child(path, _parse_value(assignment["value"]), line)
            else:
                errors.add_error(line, suggest_correction(line.text))
        except tomllib.TOMLDecodeError as error:
            index = error.lineno - 1 if error.pos < len(error.doc) else 0  # an unclosed bracket fails at the end
            errors.add_error(
                Line(line.number + index, line.text.split("\n")[index]), suggest_correction(line.text, index)
            )
    errors.raise_if_any()
    return root


def _split_statements(text: str) -> Iterator[Line]:
    """Yield each heading or assignment, without comments, and with straight quotes and plain spaces between values."""
    parts: list[str] = []
    line_number = start_number = 1
    depth = nesting = 0
    for token_count, token_match in enumerate(_TOKEN.finditer(text + "\n")):
        if token_count == _MAX_TOKENS:
            raise ActionRejectedError("That file holds far more than any set of tables can, so it was not read.")
        token = token_match[0]
        line_number += token.count("\n")
        match token_match.lastgroup:
            case "comment":
                continue
            case "newline" if depth <= 0:
                if statement := "".join(parts).strip():
                    yield Line(start_number, statement)
                parts = []
                start_number = line_number
                depth = nesting = 0
            case "curly":
                token = f'"{token_match["curly"]}"'
            case "other":
                token = re.sub(r"\s", " ", token)
                depth += len(re.findall(r"[\[{]", token)) - len(re.findall(r"[\]}]", token))
                nesting += len(re.findall(r"[\[{.]", token))
        parts.append(token)
        if nesting > _MAX_NESTING or len(token.strip()) > _MAX_TOKEN_LENGTH:
            raise ActionRejectedError(
                f"Line {start_number} is far too long or too deeply nested. "
                "Close each quote, { and [ that it opens, and start a note with #."
            )
    if statement := "".join(parts).strip():
        yield Line(start_number, statement.partition("\n")[0])  # the line whose bracket or quote is never closed


def _parse_key(text: str, *bare_parts: str | None) -> list[str]:
    """Return the parts of the dotted key `text`, or `bare_parts` if it is not valid TOML."""
    try:
        nested = tomllib.loads(f"{text} = {{}}")
    except tomllib.TOMLDecodeError:
        return [part.strip('" ') for part in bare_parts if part]
    path = []
    while nested:
        [(key, nested)] = nested.items()
        path.append(key)
    return path


def _parse_value(text: str) -> object:
    if dice := _BARE_DICE.fullmatch(text):
        return dice[1]
    return tomllib.loads(f"value = {text}", parse_float=str)["value"]  # as a float, 1.000 would equal 1
