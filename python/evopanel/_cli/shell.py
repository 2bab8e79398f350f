"""Command lines that mean the same in every shell."""

import re
import shlex
from typing import Any

import tomli_w

from evopanel._utils.arguments import as_list
from evopanel._utils.system import is_windows

_SINGLE_VALUES = ("outcome", "time", "subject", "site", "sheet", "encoding", "decimal", "diagnosis", "end")
_PLAIN_ON_WINDOWS = re.compile(r"[\w.][\w.:/\\-]*|--?[a-z-]+=?")
# Even within double quotes, cmd.exe or PowerShell acts on each of these.
_ACTIVE_ON_WINDOWS = re.compile(r'["“”„$`%!\n]|\\$')
_IN_BOTH_FORMS = re.compile(r'\b[a-z_]+=(?:\{[^{}]*\}|\S+) \((--[a-z-]+[ =](?:"[^"]*"|[^\s()]*))\)')


def without_python(text: str) -> str:
    """A message may give an argument and then its option, as in `missing=-9 (--missing "-9")`."""
    return _IN_BOTH_FORMS.sub(r"\1", text)


def _option_words(name: str, value: Any) -> list[str]:
    option = f"--{name.replace('_', '-')}"
    if value is True:
        return [option]
    if name == "ratios":
        return [word for ratio, parts in value.items() for word in ("--ratio", f"{ratio}={','.join(parts)}")]
    if name == "display":
        return [word for column, shown in value.items() for word in (option, f"{column}={shown}")]
    items = [
        f"{column}={code}" if column else str(code)
        for item in ([value] if isinstance(value, dict) else as_list(value))
        for column, codes in (item.items() if isinstance(item, dict) else [("", item)])
        for code in as_list(codes) or [""]
    ]
    text = ",".join(f'"{item}"' if "," in item and name not in _SINGLE_VALUES else item for item in items)
    # PowerShell drops an empty argument.
    return [option, text] if text else [f"{option}="]


def command_lines(command: str, data: list[Any], arguments: dict[str, Any], output: str) -> list[str]:
    """The lines of a command for this system or, where none can say it all, of a settings file."""
    given = {name: value for name, value in arguments.items() if value is not None and value is not False}
    files = [str(path) for path in data]
    options = [word for name, value in given.items() for word in _option_words(name, value)]
    words = ["evopanel", command, *files, *options, "-o", output]
    has_tables = any(isinstance(shown, dict) for shown in given.get("display", {}).values())
    is_unquotable = is_windows() and any(map(_ACTIVE_ON_WINDOWS.search, words))
    if command == "run" and (has_tables or is_unquotable):
        settings = tomli_w.dumps({"data": files, **given})
        heading = ["evopanel run --settings study.toml -o out", "", "# Save these lines as study.toml:"]
        return [*heading, *settings.splitlines()]
    if not is_windows():
        return [shlex.join(words)]
    return [" ".join(word if _PLAIN_ON_WINDOWS.fullmatch(word) else f'"{word}"' for word in words)]
