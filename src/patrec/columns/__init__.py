"""From a table to a matrix: which columns are features (`screening`), and their `coding`."""
