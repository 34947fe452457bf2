"""The stated flash and RAM hold, and the model's files suit firmware."""

import re
from functools import cache

import pytest

import patrec
from patrec.export import to_c
from patrec.program.cost import cost_of
from patrec.recognizer.lowering import lower

from .compiling import FIXTURES, STRICT, gcc, printed, sizes

_LIBM = {"exp", "log", "log1p", "sqrt", "tanh", "rint", "sin", "cos", "sincos", "fabs"}
_BUILT_IN = {"memset", "memcpy", "memmove", "__stack_chk_fail", "_GLOBAL_OFFSET_TABLE_"}
_CALLER = """
#include "patrec_model.h"
#ifdef STEPS
double inputs[STEPS * PATREC_INPUTS] = {0}, work[PATREC_WORK(STEPS)] = {0};
#else
double inputs[PATREC_INPUTS] = {0}, work[PATREC_WORK] = {0};
#endif
patrec_result result = {0};
"""


def deepest_stack(graph):
    """Of gcc's call graph. A recursion would never return."""
    frames = dict(
        re.findall(r'title: "([^"]+)" label: "[^"]*?(\d+) bytes \((?:static|dynamic,b)', graph)
    )
    calls = re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', graph)

    @cache
    def depth(name):
        return int(frames.get(name, 0)) + max((depth(b) for a, b in calls if a == name), default=0)

    return depth("patrec_decide") + 128  # the red zone


@pytest.mark.parametrize("level", ["-O1", "-O2", "-Os"])
@pytest.mark.parametrize("name", ["auto", "one-class", "recordings", "windows"])
def test_flash_and_ram_are_close_upper_bounds_and_only_libm_is_called(name, level, tmp_path):
    footprint = to_c(patrec.load(FIXTURES / f"Recognizer-{name}.patrec"), tmp_path)
    (tmp_path / "caller.c").write_text(_CALLER)
    steps = [f"-DSTEPS={footprint.steps}"] if footprint.steps else []
    gcc(tmp_path, *STRICT, level, *steps, "-fcallgraph-info=su", "-c", "patrec_model.c", "caller.c")
    text, data, bss = sizes(tmp_path, "patrec_model.o")
    assert text + data <= footprint.flash
    assert level == "-Os" or text + data > 0.8 * footprint.flash
    stack = deepest_stack((tmp_path / "patrec_model.ci").read_text())
    assert stack > 200
    assert footprint.ram / 3 < data + stack + sum(sizes(tmp_path, "caller.o")) <= footprint.ram
    assert bss == 0
    assert set(printed(tmp_path, "nm", "-uj", "patrec_model.o").split()) <= _LIBM | _BUILT_IN


def test_a_table_model_costs_what_its_program_does(tmp_path):
    model = patrec.load(FIXTURES / "Recognizer-gaussian.patrec")
    assert to_c(model, tmp_path).facts() == vars(cost_of(lower(model)))


def test_only_the_operations_in_use_are_written(tmp_path):
    for name, has_trees in ("gaussian", False), ("trees", True):
        to_c(patrec.load(FIXTURES / f"Recognizer-{name}.patrec"), tmp_path)
        assert ("void trees(" in (tmp_path / "patrec_model.c").read_text()) == has_trees


def test_cpp_links_it_and_the_working_memory_needs_no_initial_value(tmp_path):
    model = patrec.load(FIXTURES / "Recognizer-svm.patrec")
    to_c(model, tmp_path)
    (tmp_path / "firmware.cpp").write_text("""
        #include "patrec_model.h"
        #include <math.h>
        #include <stdio.h>
        int main() {
            double inputs[PATREC_INPUTS], work[PATREC_WORK];
            patrec_result result;
            for (double &each : inputs) each = 4;
            for (double &each : work) each = NAN;
            patrec_decide(inputs, work, &result);
            for (double each : result.posteriors) printf("%.9f ", each);
        }
    """)
    gcc(tmp_path, *STRICT, "-O2", "-c", "patrec_model.c", "main.c")
    gcc(tmp_path, "-Wall", "-Werror", "firmware.cpp", "patrec_model.o", compiler="g++")
    expected = model.predict_proba([[4.0] * model.n_features_in_])[0]
    assert [*map(float, printed(tmp_path, "./a.out").split())] == pytest.approx(expected, abs=1e-5)
