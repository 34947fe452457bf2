"""Layered networks, trained on the labels."""

from patrec.store.parts.claims import Contents, Rules

CONTENTS: Contents = {}
RULES: Rules = {}
