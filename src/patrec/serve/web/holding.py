"""The model in service, and swapping it when its file is replaced."""

import hashlib
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from patrec.decide import read_priors
from patrec.errors import InputError
from patrec.recognizer import Recognizer
from patrec.serve.judging import rehearsed
from patrec.serve.web.plain import PlainReader
from patrec.serve.web.recent import Recent
from patrec.serve.web.samples import Form
from patrec.serve.web.singles import Singles
from patrec.store import load

_PAUSE = 0.2  # seconds between looks at the file


@dataclass(frozen=True, eq=False)
class Served:
    """A request keeps the one that it started with."""

    model: Recognizer
    form: Form
    recent: Recent
    singles: Singles | None
    plain: PlainReader
    columns: list[str]  # of the decisions
    identity: dict[str, str | None]


class Holder:
    def __init__(self, model: Any, priors: Any, tell: Callable[[str], None]) -> None:
        self._priors = read_priors(priors) if isinstance(priors, str | os.PathLike) else priors
        self._path = Path(model).absolute() if isinstance(model, str | os.PathLike) else None
        self._tell, self._stamp = tell, self._look()
        self.problem: str | None = None
        self.served = self._loaded(self._path) if self._path else self._prepared(model, None)

    def follow(self, stop: threading.Event) -> None:
        while self._path and not stop.wait(_PAUSE):
            self.refresh()

    def refresh(self) -> None:
        """The file is stamped before it is read, so one that is still growing is read again."""
        if not self._path or (stamp := self._look()) == self._stamp:
            return
        self._stamp = stamp
        try:
            served = self._loaded(self._path)
        except Exception as error:  # whatever is wrong with the new model, the old one serves
            problem = str(error).replace(str(self._path), self._path.name) or repr(error)
            if problem != self.problem:
                self._tell(f"Still serving the earlier model: {problem}")
            self.problem = problem
            return
        if served.identity["sha256"] != self.served.identity["sha256"]:
            self.served = served
            self._tell(f"Now serving the new {self._path.name} ({served.model.method_}).")
        self.problem = None

    def _look(self) -> tuple[int, ...] | None:
        try:
            found = self._path.stat() if self._path else None
        except OSError:
            return None
        return found and (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)

    def _loaded(self, path: Path) -> Served:
        model = load(path)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if self._look() != self._stamp:
            raise InputError(f"{path} changed while it was read. Wait until it is written.")
        return self._prepared(model, digest)

    def _prepared(self, model: Any, digest: str | None) -> Served:
        if not isinstance(model, Recognizer):
            raise InputError(
                f"{self._path or 'The model'} is a bare {type(model).__name__}, and serving needs "
                "a Recognizer. Make one with `patrec train`."
            )
        model = model if self._priors is None else model.with_priors(self._priors)
        form, columns = Form(model), [*map(str, rehearsed(model).columns)]
        identity = {
            "file": self._path.name if self._path else None,
            "sha256": digest,
            "loaded": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        recent = Recent(model, self._tell)
        stand_alone = form.kind == "table" and not model.parts.chain
        singles, plain = (
            Singles(model, recent) if stand_alone else None,
            PlainReader(model, form, columns),
        )
        return Served(model, form, recent, singles, plain, columns, identity)
