"""Neural networks, from Hebb's rule to Hopfield's memory."""

__all__: list[str] = []
