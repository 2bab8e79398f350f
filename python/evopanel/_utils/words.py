"""Lists and counts in a sentence."""

from collections.abc import Sequence


def joined(names: Sequence[str]) -> str:
    return " and ".join([", ".join(names[:-1]), names[-1]]) if len(names) > 1 else "".join(names)


def counted(count: int, noun: str) -> str:
    if count != 1:
        return f"{count:,} {noun}s"
    return "once" if noun == "time" else f"1 {noun}"
