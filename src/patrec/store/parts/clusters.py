"""Fuzzy, Gaussian and self-organising clusterings."""

from patrec.store.parts.claims import Contents, Rules

CONTENTS: Contents = {}
RULES: Rules = {}
