"""The parts of `PatternMap`: its plane, and the moves that take a sample into a class."""
