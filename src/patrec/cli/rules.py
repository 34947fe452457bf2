"""The command that finds reducts and readable rules."""

from pathlib import Path
from typing import Annotated

from typer import Option

from patrec.cli.app import read_sample
from patrec.cli.options import Data, Encoding, Group, Ignore, Json, Label, Seed, Sheet, Time, Use
from patrec.cli.output import check_target, noting, print_result, write_text


def rules(
    data: Data,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the rules here, to edit and to run.")
    ] = None,
    all_reducts: Annotated[
        bool, Option("--all-reducts", help="Seek all reducts, and not only the smallest.")
    ] = False,
    on_reduct: Annotated[
        bool, Option("--on-reduct", help="Let the rules use only the first reduct.")
    ] = False,
    pruning: Annotated[
        float | None,
        Option(metavar="X", min=0, help="The errors that a condition must save. 0: exact rules."),
    ] = None,
    precision: Annotated[
        float | None,
        Option(metavar="X", help="For reducts, the share of like rows that settles their class."),
    ] = None,
    label: Label = None,
    group: Group = None,
    time: Time = None,
    ignore: Ignore = None,
    use: Use = None,
    seed: Seed = 0,
    sheet: Sheet = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Find a table's reducts and readable rules, and say how well the rules do."""
    if out:
        check_target(out, data)
    from patrec.recognizer import find_rules

    reading = {"label": label, "group": group, "time": time, "sheet": sheet}
    samples = read_sample(data, ignore, encoding=encoding, **reading).data
    with noting() as notes:
        found = find_rules(
            samples,
            all_reducts=all_reducts,
            on_reduct=on_reduct,
            pruning="auto" if pruning is None else pruning,
            precision=precision,
            use=use or (),
            random_state=seed,
            verbose=True,
        )
    if out:
        write_text(found.text(), out)
    saved = f"\n\n{'Saved':<13}{out}" if out else ""
    facts = found.facts() | {"warnings": [*samples.notes, *notes]}
    print_result(found.summary() + saved, facts, as_json)
