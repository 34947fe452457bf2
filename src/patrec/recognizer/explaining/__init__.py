"""Why a sample got its answer."""

from patrec.recognizer.explaining.reasons import reasons_of, sentences_of

__all__ = ["reasons_of", "sentences_of"]
