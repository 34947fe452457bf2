"""Classifiers of strings and graphs by distance or kernel."""

from patrec.store.parts.claims import Contents, Rules

CONTENTS: Contents = {}
RULES: Rules = {}
