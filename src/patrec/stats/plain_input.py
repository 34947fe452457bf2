"""The former name of `validate_training`'s short way."""

from patrec.stats.validation import validate_training as validate_quickly

__all__ = ["validate_quickly"]
