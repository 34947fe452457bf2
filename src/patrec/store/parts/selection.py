"""Choices of features, and maps of them."""

from patrec.store.parts.claims import Contents, Rules

CONTENTS: Contents = {}
RULES: Rules = {}
