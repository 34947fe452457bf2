"""The list of demos."""

from typing import NamedTuple


class Demo(NamedTuple):
    """`endings` are those of the files that its program leaves, after the program's own name."""

    name: str
    description: str
    endings: tuple[str, ...] = (".html", ".py")


_NOSE_FILES = ".patrec", "-train.csv", "-stranger.csv", "-aged.csv", "-labels.csv", "-test.csv"

DEMOS = {
    demo.name: demo
    for demo in (
        Demo(
            "nose",
            "An electronic nose is trained, meets a stranger, drifts and is recalibrated",
            (".html", ".py", *_NOSE_FILES),
        ),
        Demo("banknote", "A validator fuses a note's readings, and refuses counterfeits"),
        Demo("vehicles", "A BP network tells buses, trucks and cars apart"),
        Demo("cmeans", "C-means on the 20 textbook samples, on normal samples and on an image"),
        Demo("perceptron", "The three-class perceptron, with its regions and planes"),
        Demo("hopfield", "A Hopfield network recalls letters, until it is overfilled"),
        Demo("som", "A self-organising map unfolds, and sorts wines"),
        Demo("grid", "Rough sets and a BP network judge the stability of a power grid"),
        Demo("grammar", "Signals become strings, which grammars derive, mend and classify"),
        Demo("fuzzy", "Fuzzy sets grade water, by membership and by closeness"),
        Demo("views", "Biomimetic covers know toys from every side, and refuse strangers"),
        Demo("svm", "The margin of a support vector machine, and the search for C and gamma"),
    )
}
