"""Biomimetic covers learn toys from a few views, know them from any side, and refuse strangers."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from patrec.classify import KNN, BiomimeticCover
from patrec.demos import TurntableSimulator
from patrec.report import Page

TABLE = TurntableSimulator(noise=0.01)
STRANGERS, SHOWN, STEP = ["camel", "van"], "horse", 15
KNOWN = [toy for toy in TABLE.toys if toy not in STRANGERS]
TAUGHT, NEW = np.arange(0, 360, STEP), np.arange(2.5, 360, 5)


def views(toys: list[str], angles: Any) -> tuple[Any, Any]:
    """A row of pixels for each view, and its toy."""
    pictures = np.concatenate([TABLE.views(toy, angles) for toy in toys])
    return pictures.reshape(len(pictures), -1), np.repeat(toys, len(angles))


def gallery(pictures: dict[str, Any], columns: int) -> Any:
    rows, size = -(-len(pictures) // columns), TABLE.size
    ax = Page.axes(4.8, 5.7 * rows / columns)
    for number, (name, picture) in enumerate(pictures.items()):
        left, top = 1.04 * (number % columns), -1.22 * (number // columns)
        edges = left, left + 1, top - 1, top
        ax.imshow(
            picture.reshape(size, size), "gray", vmin=0, vmax=1, extent=edges, interpolation="none"
        )
        ax.text(left + 0.5, top - 1.03, name, ha="center", va="top", fontsize=9)
    ax.set(xlim=(0, 1.04 * columns), ylim=(-1.22 * rows, 0))
    ax.set_axis_off()
    return ax


def ring(page: Page, model: BiomimeticCover) -> None:
    cover = model.covers_[list(model.classes_).index(SHOWN)]
    points, ax = PCA(2, svd_solver="full").fit_transform(cover.points), Page.axes()
    ax.plot(*points[cover.segments].T, color="0.5", linewidth=1, zorder=0)
    dots = ax.scatter(points[: len(TAUGHT), 0], points[: len(TAUGHT), 1], c=TAUGHT, cmap="viridis")
    ax.figure.colorbar(dots, label="angle, degrees")
    ax.set(xlabel="first principal axis", ylabel="second principal axis")
    page.figure(ax, f"The core of the {SHOWN}'s cover, a {cover.shape}, seen in a plane.")


def turning(page: Page, model: BiomimeticCover) -> None:
    def frame(angle: float) -> tuple[list[Any], str]:
        X, toys = views([SHOWN, STRANGERS[0]], [angle])
        ax, places = Page.axes(4.8, 3), np.arange(len(model.classes_))
        for toy, distances, marker in zip(toys, model.relative_distances(X), "os", strict=True):
            ax.plot(distances, places, marker, label=f"the {toy}")
        ax.axvspan(0, 1, color="0.88")
        ax.set_yticks(places, model.classes_)
        ax.set(xlim=(0, 12), xlabel="distance / radius (grey: inside the cover)")
        ax.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
        answers = np.where(model.status(X) == "accepted", model.predict(X), model.status(X))
        said = ", and ".join(f'the {toy} "{each}"' for toy, each in zip(toys, answers, strict=True))
        return [gallery(dict(zip(toys, X, strict=True)), 2), ax], f"At {angle:g}° it calls {said}."

    page.section("All round")
    page.text(f"None of these angles was taught, and the {STRANGERS[0]} was never seen.")
    page.slider(map(frame, NEW[1::6]), "Turn", start=1)


def scoring(page: Page, model: BiomimeticCover, nearest: KNN) -> None:
    X, y = views(TABLE.toys, NEW)
    strange = np.isin(y, STRANGERS)

    def outcome(accepted: Any, best: Any) -> list[Any]:
        shares = accepted & (best == y), accepted & (best != y), ~accepted
        return [*(each[~strange].mean() for each in shares), accepted[strange].mean()]

    accepted, before = model.status(X) == "accepted", model.distances(X)
    rows = {
        "covers": outcome(accepted, model.predict(X)),
        "nearest neighbour": outcome(np.ones_like(accepted), nearest.predict(X)),
    }
    table = pd.DataFrame(rows, ["correct", "wrong", "rejected", "strangers accepted"]).T
    page.section("The test")
    page.text(f"{np.sum(~strange)} new views of the known toys, and {strange.sum()} of strangers.")
    page.table(
        table, "Plain nearest neighbour has no way to refuse.", dict.fromkeys(table.columns, ".1%")
    )

    added = STRANGERS[0]
    model.partial_fit(*views([added], TAUGHT))
    change = abs(model.distances(X)[:, model.classes_ != added] - before).max()
    found = (model.status(X) == "accepted") & (model.predict(X) == added)
    page.section("Adding a class")
    page.text(
        f"Now the {added} is taught too, and {found[y == added].mean():.1%} of its new views are "
        f"recognised. The largest change in any view's distance to an older cover is {change:.3f}."
    )


def main(program: Path) -> Path:
    page = Page(
        "Biomimetic recognition (仿生模式识别)", "The toys and their pictures are simulated."
    )
    page.facts(
        {
            "Principle": "a thing changes gradually, so what lies between two near views is a "
            "view too",
            "Sausage": "all x with min ‖x − (t·a + (1 − t)·b)‖ ≤ r, "
            "for 0 ≤ t ≤ 1 and two samples a, b",
            "Cover": "the union of the sausages along a ring of one class's samples",
            "Decide": "inside a cover: that class. Outside all of them: unknown",
        }
    )
    X, y = views(KNOWN, TAUGHT)
    model = BiomimeticCover("ring").fit(X, y)
    page.section("Learning")
    page.text(
        f"Each of {len(KNOWN)} toys is seen from {len(TAUGHT)} sides. A picture is a point with "
        f"{X.shape[1]:,} coordinates, and a full turn is a closed curve of such points."
    )
    toys = gallery({toy: TABLE.views(toy, [30]) for toy in [*KNOWN, *STRANGERS]}, 4)
    page.figure(toys, f"The toys. These are kept back as strangers: {', '.join(STRANGERS)}.")
    ring(page, model)
    turning(page, model)
    scoring(page, model, KNN(1).fit(X, y))
    page.section("What to try next").bullets(
        [
            "Raise STEP to 45. The sausages must grow: what do the strangers gain?",
            "Give BiomimeticCover coverage=0.8, and compare rejections with strangers accepted.",
            "Test on pictures from a TurntableSimulator with another elevation.",
        ]
    )
    page.section("The program").code(program.read_text("utf-8"), f"python {program.name}")
    return page.save(program.with_suffix(".html"))


if __name__ == "__main__":
    print(main(Path(__file__)))
