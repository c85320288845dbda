import sys

import pytest

from networks.parallel import open_progress_reporter


@pytest.mark.parametrize(("progress", "is_printed"), [(True, True), (False, False), (None, False)])
def test_progress_is_written_to_stderr_only_if_enabled(progress, is_printed, capsys, monkeypatch):
    monkeypatch.setattr("networks.parallel.PROGRESS_DELAY_SECONDS", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    with open_progress_reporter(progress) as report_progress:
        report_progress("Counting", 0.25)
    stdout, stderr = capsys.readouterr()
    assert (stdout, "Counting: 25%" in stderr) == ("", is_printed)
