import pytest

import pacbounds as pb
from pacbounds.files import replace_file_atomically


def test_failed_write_keeps_existing_file(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("earlier")
    with pytest.raises(pb.InputError, match="No space"), replace_file_atomically(path) as temporary:
        temporary.write_text("partial")
        raise OSError(28, "No space left on device")
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]


def test_write_through_a_link_keeps_the_link_and_the_mode(tmp_path):
    target, link = tmp_path / "target.txt", tmp_path / "link.txt"
    target.touch(mode=0o600)
    link.symlink_to(target)
    with replace_file_atomically(link) as temporary:
        temporary.write_text("new")
    assert link.is_symlink() and target.read_text() == "new" and target.stat().st_mode & 0o777 == 0o600
