collect_ignore = ["measure_coverage.py"]  # a script, which takes minutes
