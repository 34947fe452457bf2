"""The margin of a support vector machine, what C and γ do, and how they are chosen."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from patrec.classify import SVM, TunedSVM
from patrec.report import Page, plots
from patrec.report.plots import blank_axes

POINTS = np.array([(1, 1), (0, 1), (1, -1), (3, 3), (4, 3), (3, 5)])
SIDES = np.array([-1, -1, -1, 1, 1, 1])
CS, GAMMAS, NOISE = [0.1, 1, 10, 100, 1000, 10_000], [0.01, 0.1, 0.3, 1, 3, 10, 100], 0.3
X, y = make_moons(120, noise=NOISE, random_state=0)
X_TEST, Y_TEST = make_moons(3000, noise=NOISE, random_state=1)


def by_hand(page: Page) -> None:
    model = SVM(1000, kernel="linear", tol=1e-6).fit(POINTS, SIDES)
    w, b, alphas = model.coef_[0], model.intercept_[0], np.zeros(len(SIDES))
    alphas[model.support_] = abs(model.dual_coef_[0])
    page.section("The widest margin")
    page.key_figures(
        {
            "w": f"({w[0]:.3g}, {w[1]:.3g})",
            "b": f"{b:.3g}",
            "Margin, 2/‖w‖": f"{2 / np.linalg.norm(w):.4g}",
            "Support vectors": f"{len(model.support_)} of {len(SIDES)}",
        }
    )
    page.figure(
        plots.decision_regions(model, POINTS, SIDES, limits=(-2, 6), ax=blank_axes()),
        "Only the ringed samples, the support vectors, hold the boundary.",
    )
    table = pd.DataFrame({"x₁": POINTS[:, 0], "x₂": POINTS[:, 1], "y": SIDES, "α": alphas})
    table["y·d(x)"] = SIDES * model.decision_function(POINTS)
    page.table(table, "α is above 0 only where y·d(x) is at most 1.", {"α": ".3f", "y·d(x)": ".3f"})


def frame(C: float, gamma: float) -> tuple[Any, str]:
    model = SVM(C, gamma=gamma).fit(X, y)
    return (
        plots.decision_regions(model, X, y, ax=blank_axes()),
        f"C = {C:g}, γ = {gamma:g}: {len(model.support_)} support vectors; "
        f"{model.score(X, y):.1%} right in training, "
        f"{model.score(X_TEST, Y_TEST):.1%} on new samples.",
    )


def search(page: Page) -> None:
    tuned = TunedSVM(CS, GAMMAS).fit(X, y)
    best = tuned.best_params_
    page.section("Choosing both")
    page.text("The features are standardised, and each pair is tried on held-out training samples.")
    scores = pd.DataFrame(tuned.cv_results_)
    scores = scores.pivot(index="param_C", columns="param_gamma", values="mean_test_score")
    scores = scores.rename(index="C = {:g}".format, columns="γ = {:g}".format).rename_axis(None)
    page.table(scores, "Accuracy in cross-validation.", dict.fromkeys(scores.columns, ".1%"))
    page.key_figures(
        {
            "Chosen": f"C = {best['C']:g}, γ = {best['gamma']:g}",
            "In the search": (f"{tuned.best_score_:.1%}", "the best of many tends to flatter"),
            "On new samples": (f"{tuned.score(X_TEST, Y_TEST):.1%}", f"of {len(Y_TEST):,}"),
        }
    )
    page.figure(plots.decision_regions(tuned, X, y, ax=blank_axes()), "The chosen machine.")

    ours, theirs = SVM(10, gamma=1).fit(X, y), SVC(C=10, gamma=1).fit(X, y)
    signed = theirs.dual_coef_[0]
    dual = abs(signed).sum() - signed @ rbf_kernel(theirs.support_vectors_, gamma=1) @ signed / 2
    page.text(
        f"A check against LIBSVM, at C = {ours.C} and γ = {ours.gamma}: the dual objective is "
        f"{ours.dual_objective_[0]:.3f} here and {dual:.3f} there, and the two agree on "
        f"{np.sum(ours.predict(X_TEST) == theirs.predict(X_TEST)):,} of {len(Y_TEST):,} new "
        "samples."
    )


def main(program: Path) -> Path:
    page = Page("The support vector machine (支持向量机)", "The boundary with the most room.")
    page.facts(
        {
            "Minimise": "½‖w‖² + C·Σ ξᵢ, where yᵢ·d(xᵢ) ≥ 1 − ξᵢ and ξᵢ ≥ 0",
            "Or maximise": "Σ αᵢ − ½·ΣΣ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ), where 0 ≤ αᵢ ≤ C and Σ αᵢyᵢ = 0",
            "Decide": "by the sign of d(x) = Σ αᵢyᵢK(xᵢ, x) + b",
            "Kernel": "K(x, z) = x·z for a plane, or exp(−γ‖x − z‖²) for a curved boundary",
        }
    )
    by_hand(page)
    page.section("C, the price of a sample inside the margin")
    page.text(f"{len(y)} simulated samples lie along two noisy arcs.")
    page.slider((frame(C, 1) for C in CS), "C", start=1)
    page.section("γ, how short the reach of a sample is")
    page.slider((frame(10, gamma) for gamma in GAMMAS), "γ", start=1)
    search(page)
    page.section("What to try next").bullets(
        [
            "Move one of POINTS that has α = 0 a little, and then one that has not.",
            "Lower NOISE. Does the search now prefer a higher C?",
            'In frame(), give SVM kernel="poly" and coef0=1.',
        ]
    )
    page.section("The program").code(program.read_text("utf-8"), f"python {program.name}")
    return page.save(program.with_suffix(".html"))


if __name__ == "__main__":
    print(main(Path(__file__)))
