"""C source from the templates in `c/`, with only the definitions that are used."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from patrec import __version__
from patrec.export import literals

_NOT_CODE = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'', re.DOTALL)
_NUMBERS = re.compile(r"static const \w+ (\w+)\[\] = \{\n    [-\dNI]")
_DEFINED = re.compile(
    r"#define (\w+)|(?:typedef|static) (?:const )?(?:struct|enum) \{.*?\n?\} (\w+)(?:;$|\[\w*\] =)"
    r"|static [\w *]*?(\w+)(?:[(\[]| =)",
    re.DOTALL,
)


class _Library:
    """`library.lines` is the text of c/lines.c."""

    def __getattr__(self, name: str) -> str:
        return files("patrec.export").joinpath("c", f"{name}.c").read_text(encoding="utf-8")


def rendered(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.jinja").render(values)


def linked(source: str) -> str:
    r"""Without the static definitions and macros that nothing refers to.

    A definition starts at the margin after a blank line.

    >>> print(linked("static int a() {}\n\nstatic int b() {}\n\nint main() { b(); }"))
    static int b() {}
    <BLANKLINE>
    int main() { b(); }
    """
    parts = re.split(r"\n\n+(?=\S)", source)
    names, mentions = zip(*map(_name_and_mentions, parts), strict=True)
    places = {name: place for place, name in enumerate(names) if name}
    kept = {place for place, name in enumerate(names) if not name}
    waiting = [*kept]
    while waiting:
        more = {places[word] for word in mentions[waiting.pop()] if word in places} - kept
        kept |= more
        waiting += more
    return "\n\n".join(parts[place] for place in sorted(kept))


def _name_and_mentions(part: str) -> tuple[str | None, set[str]]:
    if numbers := _NUMBERS.match(part):  # which may be millions
        return numbers[1], set()
    code = _NOT_CODE.sub("", part).strip()
    defined = _DEFINED.match(code)
    name = next(filter(None, defined.groups())) if defined else None
    return name, set(re.findall(r"(?<![.>])\b[A-Za-z_]\w*", code))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("patrec.export", "c"),
        autoescape=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(c=literals.string, remark=literals.remark, number=literals.number)
    environment.globals.update(library=_Library(), array=literals.array, version=__version__)
    return environment
