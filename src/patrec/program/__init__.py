"""A fitted model as a few operations on vectors."""

from patrec.program.meaning import run
from patrec.program.memory import Memory, memory_of
from patrec.program.program import Column, Program

__all__ = ["Column", "Memory", "Program", "memory_of", "run"]
