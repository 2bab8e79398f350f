"""Lists and counts in a sentence."""

from collections.abc import Sequence


def joined(names: Sequence[str]) -> str:
    return " and ".join([", ".join(names[:-1]), names[-1]]) if len(names) > 1 else "".join(names)


def counted(count: int, noun: str) -> str:
    if noun == "time" and count in (1, 2):
        return "once" if count == 1 else "twice"
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
