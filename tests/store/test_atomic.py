import errno
import os
import stat

import pytest

from patrec import InputError
from patrec.atomic import replacing

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "model").write_bytes(b"earlier")
    return tmp_path / "model"


def write(path, fault=None):
    with replacing(path) as file:
        file.write(b"later")
        if fault:
            raise fault


def test_the_earlier_file_stands_until_the_new_one_is_complete(path):
    with replacing(path) as file:
        file.write(b"later")
        file.flush()
        assert path.read_bytes() == b"earlier"
    assert path.read_bytes() == b"later"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Disk full"), InputError)],
)
def test_a_failure_leaves_the_earlier_file_and_no_draft(path, fault, raised):
    with pytest.raises(raised):
        write(path, fault)
    assert path.read_bytes() == b"earlier"
    assert list(path.parent.iterdir()) == [path]


def test_a_missing_folder_is_a_clear_error(tmp_path):
    with pytest.raises(InputError, match=r"Cannot write .*nowhere"):
        write(tmp_path / "nowhere" / "model")


@posix
def test_a_link_stays_a_link_and_a_private_file_stays_private(path):
    path.chmod(0o600)
    (link := path.with_name("link")).symlink_to(path)
    write(link)
    assert link.is_symlink()
    assert path.read_bytes() == b"later"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"later"
    assert pipe.is_fifo()
