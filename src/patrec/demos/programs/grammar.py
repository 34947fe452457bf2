"""Signals become strings of primitives, which grammars derive, mend and classify."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from patrec.report import Page, plots
from patrec.report.plots import blank_axes
from patrec.symbolic import Grammar, SyntacticClassifier, Tree, infer_k_testable, slope_symbols

GRAMMARS = {
    "peak": "S -> f S [0.3] | P F [0.7]\nP -> u P d [0.6] | u d [0.4]\nF -> f F [0.4] | f [0.6]",
    "dip": "S -> f S [0.3] | V F [0.7]\nV -> d V u [0.6] | d u [0.4]\nF -> f F [0.4] | f [0.6]",
    "step": "S -> f S [0.3] | R F [0.7]\nR -> u R [0.6] | u u [0.4]\nF -> f F [0.4] | f [0.6]",
}
EXAMPLE, DAMAGED = "fuuudddff", "fuufdddff"
WIDTH, NOISE = 8, 0.25  # readings for each symbol, and their deviation; a slope rises by 1


def signal(kind: str, seed: int) -> Any:
    random = np.random.default_rng(seed)
    before, size, after = random.integers([0, 2, 1], [3, 5, 4])
    middle = {"peak": [1, -1], "dip": [-1, 1], "step": [1], "stranger": [1, -1, 1]}[kind]
    slopes = np.r_[[0] * before, np.repeat(middle, size), [0] * after]
    return random.normal(slopes.repeat(WIDTH).cumsum() / WIDTH, NOISE)


def symbols(readings: Any) -> str:
    return slope_symbols(readings, WIDTH, flat=0.5 / WIDTH)


def primitives(page: Page) -> None:
    page.section("Primitives")
    page.text(f"A line is fitted to each {WIDTH} readings of a simulated signal: up, down or flat.")
    for kind in "peak", "step":
        readings, ax = signal(kind, seed=4), Page.axes(4.8, 2.6)
        string = symbols(readings)
        ax.plot((np.arange(len(readings)) + 0.5) / WIDTH, readings, ".-", linewidth=0.8)
        ax.vlines(range(len(string) + 1), readings.min(), readings.max(), "0.85", zorder=0)
        ax.set_xticks(np.arange(len(string)) + 0.5, list(string))
        page.figure(ax, f"A {kind}, read as {string}.")


def derivation(page: Page) -> None:
    grammar = Grammar(GRAMMARS["peak"])
    parse = grammar.parse(EXAMPLE) or grammar.correct(EXAMPLE)
    nodes = [node for _, node in parse.tree.walk() if isinstance(node, Tree)]

    def grown(node: Tree | str, steps: int) -> Any:
        """The tree as far as so many steps have built it, always at the leftmost nonterminal."""
        if any(node is done for done in nodes[:steps]) and isinstance(node, Tree):
            return Tree(node.symbol, [grown(child, steps) for child in node.children])
        return getattr(node, "symbol", node)

    trees = [grown(parse.tree, steps) for steps in range(1, len(nodes) + 1)]
    used = [
        f"{node.symbol} → {' '.join(grown(child, 0) for child in node.children)}" for node in nodes
    ]
    page.section("A derivation").code(str(grammar), "The grammar of peaks.")
    page.text(
        f"It derives {parse.string} in {len(nodes)} steps, whose probabilities multiply to "
        f"{parse.probability:.4g}. No regular grammar can count as P does: a d for every u."
    )
    page.slider(
        (
            (plots.parse_tree(tree, ax=blank_axes()), f"{production} gives {tree.string}")
            for tree, production in zip(trees, used, strict=True)
        ),
        start=1,
    )
    steps = {"production": used, "string": [tree.string for tree in trees]}
    page.table(pd.DataFrame(steps, pd.RangeIndex(1, len(used) + 1, name="step")))

    mended = grammar.correct(DAMAGED)
    edits = "; ".join(
        f"{kind} {' by '.join(filter(None, [old, new]))} at place {place + 1}"
        for kind, place, old, new in mended.edits
    )
    page.section("Correcting errors")
    page.text(
        f"{DAMAGED} is {'' if DAMAGED in grammar else 'not '}in the language. Its nearest string "
        f"there is {mended.string}: {edits or 'no edit'}."
    )
    page.figure(plots.parse_tree(mended, ax=blank_axes()), "The tree of the mended string.")


def classifying(page: Page) -> None:
    kinds = np.repeat([*GRAMMARS, "stranger"], 60)
    strings = np.array([symbols(signal(kind, seed)) for seed, kind in enumerate(kinds)], object)
    known, rows = kinds != "stranger", {}
    clean = [Grammar(text).correct(EXAMPLE).string for text in GRAMMARS.values()]
    for errors in range(4):
        model = SyntacticClassifier(GRAMMARS, max_errors=errors).fit(clean, list(GRAMMARS))
        accepted = model.status(list(strings)) == "accepted"
        right = model.predict(list(strings)) == kinds
        outcomes = (accepted & right)[known], (accepted & ~right)[known], ~accepted[known]
        rows[errors] = [np.mean(each) for each in (*outcomes, accepted[~known])]
    table = pd.DataFrame(rows, ["right", "wrong", "rejected", "strangers accepted"]).T
    page.section("A grammar for each class")
    page.text(
        f"{known.sum()} noisy signals of the classes {', '.join(GRAMMARS)} are parsed, and "
        f"{np.sum(~known)} zigzags that belong to none. A string near no language is rejected."
    )
    page.table(table.rename_axis("edits allowed"), formats=dict.fromkeys(table.columns, ".1%"))

    examples = ["fudf", "fuuddff", "ffuuudddf"]
    inferred = infer_k_testable(examples, k=2)
    page.section("A grammar from examples")
    page.code(str(inferred), f"It allows the pairs of symbols seen in {', '.join(examples)}.")
    trials = ["fuuuuddddf", "fuuudf", "fduf"]
    grammars = {"inferred": inferred, "written": Grammar(GRAMMARS["peak"])}
    verdicts = {
        name: ["accepts" if string in grammar else "rejects" for string in trials]
        for name, grammar in grammars.items()
    }
    page.table(pd.DataFrame(verdicts, trials), "New strings, before both grammars of peaks.")


def main(program: Path) -> Path:
    page = Page(
        "Syntactic recognition (句法模式识别)", "A pattern is a sentence, a class a language."
    )
    page.facts(
        {
            "Grammar": "G = (nonterminals, terminals, productions, S)",
            "Language": "L(G) = all strings of terminals that can be derived from S",
            "Probability": "of a derivation: the product of those of its productions",
            "Distance": "from a string to L(G): the fewest replacements, insertions and deletions",
        }
    )
    primitives(page)
    derivation(page)
    classifying(page)
    page.section("What to try next").bullets(
        [
            "Double NOISE. How many edits should be allowed now?",
            "Change the grammar of peaks so that it allows a flat top, and parse DAMAGED again.",
            "Infer with k=3. Which strings does that rule out?",
        ]
    )
    page.section("The program").code(program.read_text("utf-8"), f"python {program.name}")
    return page.save(program.with_suffix(".html"))


if __name__ == "__main__":
    print(main(Path(__file__)))
