from patrec.kernels import compiling


def test_the_notice_says_so_where_nothing_can_be_cached(monkeypatch):
    def compile_without_a_folder(function, cache=False):
        if cache:
            raise RuntimeError("no locator available")
        return function

    monkeypatch.setattr(compiling, "_uncached", set())
    assert "only the first time" in compiling.notice()
    monkeypatch.setattr(compiling, "_compile", compile_without_a_folder)
    monkeypatch.setattr(compiling, "_digest", lambda module: "")
    assert compiling.kernel(lambda: 1)() == 1
    assert "on every run, unless NUMBA_CACHE_DIR" in compiling.notice()
