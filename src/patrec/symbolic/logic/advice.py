"""What to tell somebody whose statement the grammar does not take."""

from patrec.errors import closest_hint
from patrec.symbolic.logic.words import KEYWORDS, OPENERS, Word
from patrec.symbolic.text import Place

_RULE = 'A rule reads "if x > 3 and colour is red then class is big cf 0.8".'
_QUOTE = "Put a name or value in quotes if it has spaces or signs in it."
_NAMES = ("WORD", "QUOTED")
_NEEDS = {
    **dict.fromkeys(["IF", "AND", "OR", "NOT", "LPAR"], 'a condition, such as "x > 3",'),
    **dict.fromkeys(["THEN", "OTHERWISE"], 'a conclusion, such as "class is big",'),
    **dict.fromkeys(["IS", "UNEQUAL", "LBRACE", "COMMA"], "a value"),
    **dict.fromkeys(["ORDER", "BETWEEN", "LSQB", "CF", "SETTING"], "a number"),
    **dict.fromkeys(["FUZZY", "DECIDE", "CLASSES"], "a name"),
    "IN": "a list such as {red, green}, or an interval such as (1, 2],",
    "COLON": '"if"',
}
_CLOSERS = {"LPAR": ")", "LSQB": "]", "LBRACE": "}"}


def advice(words: list[Word], at: int) -> tuple[Place, str]:
    """The place and the sentence, where the grammar stopped at word `at`, or at the end."""
    first, last, word = words[0], words[at - 1], words[at] if at < len(words) else None
    if at == 0 or (at == 1 and first.kind in (*_NAMES, "NUMBER")):
        hint = closest_hint(first.text[:60], ["if", "otherwise", *OPENERS])
        sentence = f'no rule starts with "{first.text[:60]}".{hint} {_RULE} A remark starts with #.'
        return first.place, sentence
    place = word.place if word else Place(last.place.line, last.end)
    found = f'"{word.text[:60]}" is out of place' if word else "the rule ends too soon"
    return place, f"{found}. {_remedy(words, at)}"


def _remedy(words: list[Word], at: int) -> str:
    last, word, kinds = (
        words[at - 1],
        words[at] if at < len(words) else None,
        [w.kind for w in words],
    )
    kind, is_concluded = word and word.kind, bool({"THEN", "OTHERWISE"} & set(kinds[:at]))
    opened = _unclosed(words[:at])
    if kinds[at - 1 : at + 2] == ["NUMBER", "COMMA", "NUMBER"]:
        return "Write a number with a decimal point, and without commas."
    if (kind == "OTHERWISE" and is_concluded and last.kind not in _NEEDS) or (
        kind == "IF" and last.kind == "OTHERWISE"
    ):
        return 'A default has a line of its own and no condition: "otherwise class is small".'
    if kind in _NAMES and last.kind == "ORDER" and kinds[at - 2] in _NAMES:
        return f'Write a number after "{last.text}", with no unit or quotes. It cannot be a column.'
    if is_concluded and kind == "NOT":
        return 'To speak against a conclusion, give it a certainty below 0, such as "cf -1".'
    if word and last.kind in _NEEDS:
        remedy = f'Write {_NEEDS[last.kind]} after "{last.text}".'
        if word.text.lower() in KEYWORDS and kind != "QUOTED":
            return f"{remedy} If this keyword is a name or a value, put it in quotes."
        if last.kind == "ORDER" and kinds[at - 2] == "NUMBER":
            return "One side must be a name. Put a name in quotes if it is a number."
        if opened and opened.kind != "LBRACE" and "IN" in kinds[max(0, at - 4) : at]:
            return "An interval has two numbers. A list of values stands in braces: {red, green}."
        return remedy + " It takes no unit and no quotes." * (_NEEDS[last.kind] == "a number")
    if last.kind in _NEEDS:
        return f'Write {_NEEDS[last.kind]} after "{last.text}".'
    if opened and kind in (None, "THEN"):
        closer = _CLOSERS[opened.kind]
        return f'Close the "{opened.text}" of column {opened.place.column} with "{closer}".'
    if kind in ("RPAR", "RSQB", "RBRACE") and not opened:
        return "No bracket is open. Remove it."
    if kinds[0] == "CLASSES":
        return f"Put commas between the classes. {_QUOTE}"
    if kinds[0] in ("FUZZY", "DECIDE", "SETTING"):
        return 'Such lines read "fuzzy T is hot from 30 width 5", "decide grade" or "margin 0.1".'
    if is_concluded:
        if kind in ("AND", "OR", "COMMA"):
            return "A rule has one conclusion. Write a rule for each."
        return f'After the conclusion comes only a certainty, such as "cf 0.8". {_QUOTE}'
    if word is None:
        return 'Add "then" and a conclusion.'
    if kind == "COMMA":
        return 'Join conditions with "and" or "or", and put "then" before the conclusion.'
    hint = closest_hint(word.text[:60], ["then", "and", "or", "is", "in", "between"])
    return f'Go on with "and", "or" or "then", or compare with "is", < or >.{hint} {_QUOTE}'


def _unclosed(words: list[Word]) -> Word | None:
    opened: list[Word] = []
    for word in words:
        if word.kind in _CLOSERS:
            opened.append(word)
        elif word.kind in ("RPAR", "RSQB", "RBRACE"):
            opened.pop()
    return opened[-1] if opened else None
