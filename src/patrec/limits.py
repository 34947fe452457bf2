"""The sizes past which input is refused. Each lies well above real use."""

MOST_COLUMNS = 100_000
MOST_CELLS = 250_000_000  # 2 GB as float64
MOST_CLASSES = 1000
LONGEST_CELL = 100_000  # characters
MOST_SYMBOLS = 100_000_000  # of all strings together
MOST_BYTES = 2**32  # of one data file, unpacked

FAR = 1e100  # new readings are cut off here, so that their squares and products stay finite
