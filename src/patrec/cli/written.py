"""Sets, rules and grammars that are written by hand, as options of `train` and `predict`."""

from pathlib import Path
from typing import Any

import patrec
from patrec.cli.app import announcing_compilation, load_model
from patrec.errors import InputError, closest_hint


def written_method(
    method: str, sets: Path | None, rules: Path | None, facts: dict[str, Path], encoding: str | None
) -> Any:
    """The classifier that the options describe, or None if one is to be learned."""
    if sets and rules:
        raise InputError(
            "Give --sets or --rules, not both. Rules can have fuzzy sets of their own."
        )
    if facts and not rules:
        raise InputError("--fact names a model for rules to ask. Give their file with --rules.")
    for file, option, name in (sets, "--sets", "fuzzy"), (rules, "--rules", "rules"):
        if file and method.strip().casefold() not in ("auto", name):
            raise InputError(
                f"{option} is for --method {name}. Leave out --method {method}, or {option}."
            )
    if rules:
        with announcing_compilation():
            models = {name: load_model(path) for name, path in facts.items()}
        return patrec.symbolic.RuleClassifier(rules, facts=models or None, encoding=encoding)
    return patrec.classify.FuzzyClassifier(sets, encoding=encoding) if sets else None


def with_grammars(method: Any, files: dict[str, Path], labels: Any, encoding: str | None) -> Any:
    """The method, or else a classifier of these grammars, which the samples only tune."""
    if not files:
        return method
    if not isinstance(method, str) or method.strip().casefold() not in ("auto", "grammar"):
        raise InputError(
            "--grammar is for --method grammar. Leave out any other --method, --sets and --rules."
        )
    classes = dict.fromkeys(map(str, labels))
    for name in files:
        if name not in classes:
            raise InputError(
                f'--grammar names the class "{name}", of which there is no sample. Add some, or '
                f"leave it out.{closest_hint(name, classes)}"
            )
    for name in classes:
        if name not in files:
            raise InputError(f'The class "{name}" has no grammar. Add --grammar "{name}=FILE".')
    read = patrec.symbolic.Grammar.read
    return patrec.symbolic.SyntacticClassifier(
        {name: read(path, encoding) for name, path in files.items()}
    )


def proof_lines(proofs: list[str]) -> list[str]:
    """Each on one line, so that a CSV file keeps a line for each sample."""
    return [
        each.replace("\n    ", ", ").replace("\n  ", "; ").replace("\n", " | ") for each in proofs
    ]
