"""The discriminant functions."""

from patrec.store.parts.claims import Contents, Rules

CONTENTS: Contents = {}
RULES: Rules = {}
