"""What must hold of each part of a model. Compiled code checks no index, so loading checks these.

The fields of a dataclass must be of their annotated types. `CONTENTS` adds the shapes of arrays,
and the types of an estimator's attributes; `RULES` has what no shape can say. A text in `CONTENTS`
is a kind (see `checking`) and a shape, in which equal names stand for equal sizes. One that ends in
"if ranks" holds only where the part's `method` is "ranks", and one that ends in "or none" only
where the attribute is set.
"""

from patrec.store.parts import (
    amounts,
    centres,
    classifiers,
    clusters,
    competitive,
    densities,
    discriminants,
    ensembles,
    grammars,
    hierarchies,
    logic,
    networks,
    recognizer,
    regions,
    rough,
    scores,
    selection,
    signals,
    stats,
    strings,
)
from patrec.store.parts.claims import Contents, Rules

_SUBJECTS = (
    *(amounts, centres, classifiers, clusters, densities, discriminants),
    *(competitive, ensembles, hierarchies, networks, recognizer, scores),
    *(regions, selection, signals, stats),
    *(grammars, logic, rough, strings),
)
CONTENTS: Contents = {kind: of for each in _SUBJECTS for kind, of in each.CONTENTS.items()}
RULES: Rules = {kind: rule for each in _SUBJECTS for kind, rule in each.RULES.items()}
