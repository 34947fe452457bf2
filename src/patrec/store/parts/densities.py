"""Densities, and the classifiers made of them."""

from patrec.store.parts.claims import Contents, Rules

CONTENTS: Contents = {}
RULES: Rules = {}
