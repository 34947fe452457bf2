"""What there is to say of a stream, without saying it for ever."""

import re

from patrec.data.source import counted

_MOST_KINDS = 100
_BURST = 100  # notes on single lines
_LINES_A_NOTE = 1000  # after that
_PARTICULARS = re.compile(r'"[^"]*"|\d[\d,.]*( \w+)?')


class Notes:
    def __init__(self, name: str) -> None:
        self._name = name
        self._waiting: list[str] = []
        self._kinds: set[str] = set()
        self._credit, self._latest, self._unsaid = float(_BURST), 0, 0

    def say(self, text: str) -> None:
        self._waiting.append(text)

    def once(self, *texts: str) -> None:
        """Unless the like has been said, with other names and figures."""
        for text in texts:
            kind = _PARTICULARS.sub("", text.partition(' in "')[0])
            if kind not in self._kinds and len(self._kinds) < _MOST_KINDS:
                self._kinds.add(kind)
                self.say(text)

    def of_line(self, number: int, text: str) -> None:
        self._credit = min(_BURST, self._credit + (number - self._latest) / _LINES_A_NOTE)
        self._latest = number
        if self._credit < 1:
            self._unsaid += 1
            self.once(f"From line {number} on, only some odd lines are named. All are counted.")
            return
        self._credit -= 1
        self.count_unsaid()
        self.say(f"{self._name}, line {number}: {text}")

    def count_unsaid(self) -> None:
        if self._unsaid:
            self.say(f"{self._name}: {counted(self._unsaid, 'more odd line')} went unnamed.")
        self._unsaid = 0

    def taken(self) -> list[str]:
        notes, self._waiting = self._waiting, []
        return notes
