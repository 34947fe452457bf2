"""Users' words in a picture: as plain text, short, distinct, and in a font that has them."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams

SIZE, SMALL = 10.0, 9.0  # points: as many pixels when five inches fill a phone
EM = 0.58 / 72  # inches that a unit of `width_of` takes for each point of size
_WIDE_FONTS = (
    *("Noto Sans CJK SC", "Source Han Sans SC", "Microsoft YaHei", "PingFang SC"),
    *("Hiragino Sans GB", "Noto Sans SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei"),
    *("WenQuanYi Micro Hei", "SimHei", "Arial Unicode MS", "Droid Sans Fallback"),
)
# Named outright, it draws a box for a missing letter without a warning for each.
_LAST_RESORT = "Last Resort High-Efficiency"
_UNPRINTABLE = {"Cc", "Cs", "Cn", "Zl", "Zp"}
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
_MOST_READ = 1000


def plain(*texts: str, size: float = SIZE) -> dict[str, Any]:
    """Properties for these texts, which hold whatever the settings are when the figure is saved."""
    properties = {"parse_math": False, "usetex": False, "fontsize": size}
    if max("".join(texts), default="") < "\u0530" or all(map(_is_common, "".join(texts))):
        return properties
    return properties | {"fontfamily": [*rcParams["font.family"], *_fallbacks()]}


def width_of(text: str) -> float:
    """In average Latin letters."""
    return sum(map(_width, text))


def shortened(names: Iterable[Any], most: float = 22) -> list[str]:
    """Each name on one line, at most about `most` letters wide. Those that differ still do.

    >>> shortened(f"a very long name of gas {n} from the rig" for n in (1, 2))
    ['a very…1 from the rig', 'a very…2 from the rig']
    """
    whole = [_printable(name) for name in names]
    short = [_without_middle(name, most) for name in whole]
    alike = defaultdict(list)
    for place, name in enumerate(short):
        alike[name].append(place)
    for places in alike.values():
        if len({whole[place] for place in places}) > 1:
            shared = len(os.path.commonprefix([whole[at] for at in places]))  # noqa: RUF071
            for place in places:
                name = whole[place]
                back = max(shared - int(most / 4), 0)
                back = max(back, name.rfind(" ", back, shared) + 1)  # to the word that differs
                start = _start(name, most / 3) + "…" + name[back:]
                short[place] = start if width_of(start) <= most else _start(start, most - 1) + "…"
    counts, seen = Counter(short), Counter[str]()
    for place, name in enumerate(short):
        if counts[name] > 1:
            seen[name] += 1
            short[place] = f"{_without_middle(name, most - 4)} #{seen[name]}"
    return short


def short(name: Any, most: float = 40) -> str:
    return shortened([name], most)[0]


def _printable(name: Any) -> str:
    text = str(name)
    if len(text) > 2 * _MOST_READ:
        text = text[:_MOST_READ] + text[-_MOST_READ:]
    if not text.isprintable():
        text = "".join(" " if _is_control(letter) else letter for letter in text)
    return " ".join(text.split()) or "(blank)"


def _is_control(letter: str) -> bool:
    kind, direction = unicodedata.category(letter), unicodedata.bidirectional(letter)
    return kind in _UNPRINTABLE or direction in _REORDERING


def _without_middle(name: str, most: float) -> str:
    if len(name) <= 3 * most and width_of(name) <= most:
        return name
    return _start(name, 0.6 * (most - 1)) + "…" + _start(name[::-1], 0.4 * (most - 1))[::-1]


def _start(name: str, most: float) -> str:
    for count, letter in enumerate(name):
        most -= _width(letter)
        if most < 0:
            return name[:count].rstrip()
    return name


@cache
def _width(letter: str) -> float:
    if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
        return 1.7
    return 1.2 if letter.isupper() else 1.0


def _is_common(letter: str) -> bool:
    """Latin, Greek, Cyrillic, punctuation or mathematics, which Matplotlib's own font has."""
    return letter < "\u0500" or "\u2010" <= letter <= "\u22ff"


@cache
def _fallbacks() -> list[str]:
    """Only installed fonts, since Matplotlib logs a line for each use of another."""
    fonts = font_manager.fontManager
    if set(_WIDE_FONTS).isdisjoint(fonts.get_font_names()):
        # Matplotlib lists the fonts once, on its first run, and misses those installed since.
        for path in sorted(set(font_manager.findSystemFonts()) - {f.fname for f in fonts.ttflist}):
            with suppress(OSError, RuntimeError, NotImplementedError):  # a font it cannot read
                fonts.addfont(path)
    installed = set(fonts.get_font_names())
    wide = [name for name in _WIDE_FONTS if name in installed]
    return wide[:1] + [_LAST_RESORT] * (_LAST_RESORT in installed)
