import os
import signal

import numpy as np
import pandas as pd
import pytest

from patrec import InputError
from patrec.bulk import Decisions


@pytest.fixture(scope="module")
def folder(log, tmp_path_factory):
    table = log(3000, shift=4).assign(day=np.arange(3000) // 250)
    table.loc[::40, "s2"] = np.nan
    table.to_parquet(
        path := tmp_path_factory.mktemp("log"), partition_cols=["day"], row_group_size=100
    )
    return path


@pytest.mark.parametrize("options", [{}, {"piece_bytes": 4000}])
def test_workers_answer_as_one_machine(gas_model, folder, scheduler, options):
    from patrec.kernels.workers import connected

    expected = pd.concat(alone := Decisions(gas_model, folder, **options))
    with connected(scheduler) as client:
        tables = iter(spread := Decisions(gas_model, folder, **options))
        first = next(tables)
        assert len(client.futures) < 8  # the model, and a few parts
        if options:
            os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
        found = pd.concat([first, *tables])
    pd.testing.assert_frame_equal(found, expected, check_exact=True, check_dtype=False)
    assert spread.notes == alone.notes


def test_workers_are_refused_what_is_not_parquet(gas_model, log, tmp_path):
    log(10).to_csv(path := tmp_path / "log.csv")
    with pytest.raises(InputError, match="is no Parquet file"):
        Decisions(gas_model, path).check_spreadable()
