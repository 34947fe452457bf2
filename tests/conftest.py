from hypothesis import settings

# No deadline: the first example of a test may have to compile a kernel.
settings.register_profile("patrec", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("patrec")
