collect_ignore = ["forging.py", "make_fixtures.py"]  # scripts, which import from their own folder
