"""Recognition by symbols, whose answers a person can read: rough sets, grammars and rules."""

__all__: list[str] = []
