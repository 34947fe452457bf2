"""Grammars and their classifier."""

import numpy as np

from patrec.kernels.profiles import MOVES
from patrec.store.parts.claims import THREADS, Claims, Contents, Rules
from patrec.symbolic.syntactic.grammar import Grammar
from patrec.symbolic.syntactic.languages import INFERENCES, PROFILES
from patrec.symbolic.syntactic.profile import Profile, alphabet_of, memory_for
from patrec.symbolic.syntactic.syntactic_classifier import GIVEN, SyntacticClassifier

# A Grammar is stored as its text, and is checked by being read.
CONTENTS: Contents = {
    Profile: {"moves": "finite memory symbols moves positions", "stops": "positive positions"},
    SyntacticClassifier: THREADS
    | {
        "classes_": "labels classes",
        "priors_": "positive classes",
        "tolerances_": "finite classes",
        "languages_": list[Grammar] | list[Profile],
        "inference_": str,
        "k_": int,
        "by_edits_": bool,
    },
}


def _profile(profile: Profile) -> Claims:
    alphabet, moves, stops = profile.alphabet, profile.moves, profile.stops
    yield "alphabet", alphabet == alphabet_of([alphabet])
    yield "moves", moves.shape[:3] == (memory_for(alphabet), len(alphabet) + 1, MOVES)
    yield "moves", (moves >= 0).all() and (moves[:, :, 0] > 1e-40).all()
    yield "moves", not any(moves[:, :, move, -move:].any() for move in range(1, MOVES))
    yield "stops", (stops > 1e-40).all() and np.allclose(moves.sum(axis=(1, 2)) + stops, 1, 1e-3)


def _classifier(model: SyntacticClassifier) -> Claims:
    languages, is_profile = model.languages_, model.inference_ in PROFILES
    yield "inference_", model.inference_ in (GIVEN, *INFERENCES)
    yield "by_edits_", not (is_profile and model.by_edits_)
    yield "languages_", len(languages) == len(model.classes_)
    yield "languages_", isinstance(languages[0], Profile) == is_profile
    kinds = {
        each.alphabet if isinstance(each, Profile) else each.is_stochastic for each in languages
    }
    yield "languages_", len(kinds) == 1


RULES: Rules = {Profile: _profile, SyntacticClassifier: _classifier}
