"""Tables of any size, read a piece at a time."""

from patrec.data.pieces.files import PIECE_BYTES, Pieces

__all__ = ["PIECE_BYTES", "Pieces"]
