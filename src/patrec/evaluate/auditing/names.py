"""Which columns are named like readings of the surroundings rather than of the specimen."""

import re
from collections.abc import Iterable

_PRESSURE = r"press(ure)?|pres|(luft)?druck|压力"
_QUANTITY = re.compile(
    rf"temp(erature?|eratura)?|hum(id(ity)?)?|rh|altitude|alt|dew(point)?|baro(meter)?|{_PRESSURE}"
    r"|(luft)?feuchte|luftfeuchtigkeit|humidit[eé]|humedad|(环境)?(温度|(相对)?湿度)|室温|大?气压"
)
_PLACE = re.compile(r"amb(ient)?|room|env(ironment(al)?)?|outdoor|outside|atm(ospheric)?|lab")
# Units, statistics, and the chips that are sold to measure the weather.
_FILLER = re.compile(
    r"air|rel(ative)?|abs(olute)?|barometric|point|sensor|value|mean|avg|raw|deg|[cfkm]|celsius"
    r"|[hk]?pa|mbar|pct|percent|bm[ep]|dht|sht|aht|htu"
)


def ambient_columns(names: Iterable[str]) -> list[str]:
    """Any further word, as in "oil temperature", makes a column a measurement of the process.

    >>> ambient_columns(["MQ2", "Temp (°C)", "oil_temp", "relHumidity", "T_amb"])
    ['Temp (°C)', 'relHumidity', 'T_amb']
    """
    found = {}
    for name in names:
        spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name[:100]).casefold()
        words = [word for word in re.findall(r"[^\W\d_]+", spaced) if not _FILLER.fullmatch(word)]
        rest = [word for word in words if not _PLACE.fullmatch(word)]
        is_placed = len(rest) < len(words)
        if is_placed and rest in ([], ["t"], ["h"], ["p"]):
            found[name] = True
        elif rest == ["t"] and re.match(r"T(?![\W_]?\d)", name):
            found[name] = False
        elif rest and all(map(_QUANTITY.fullmatch, rest)):
            found[name] = is_placed or not re.fullmatch(_PRESSURE, rest[0])
    # A pressure or a "T" by itself is more likely that of a pipe or a patient.
    return list(found) if any(found.values()) else []
