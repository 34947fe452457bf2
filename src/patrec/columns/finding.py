"""Something that looks wrong with the data."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """`kind` is a fixed word for programs; `text` and `remedy` are sentences for people."""

    kind: str
    text: str
    remedy: str
    columns: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.text} {self.remedy}"


def finding_lines(findings: Sequence[Finding]) -> list[tuple[str, str]]:
    """A title and a text for each line of a summary."""
    lines = [
        line
        for each in findings
        for line in ((each.kind.capitalize(), each.text), ("", each.remedy))
    ]
    return lines or [("Audit", "nothing looks wrong")]
