"""The results file: a header line that identifies the run, then one line per trial. It is append-only."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import SEEK_END, PathLike
from pathlib import Path

from networks.errors import NetworkError
from networks.trials.task import Outcome, Task
from networks.trials.task_format import serialize_task

FORMAT = "pacbounds-trials"
# Version 2 is for tasks with a real loss. All others keep version 1, which earlier releases read.
COLUMNS = {
    1: ["samples", "trial", "mistakes", "disagreement", "tests"],
    2: ["samples", "trial", "total_loss", "risk", "tests"],
}
MAX_HEADER_LENGTH = 1_000_000


class ResultsFile:
    """A file that is new or has this run's header. Several processes may append to it concurrently."""

    def __init__(self, path: str | PathLike[str], task: Task, sample_counts: list[int], seed: int) -> None:
        if not isinstance(path, str | PathLike) or not str(path).strip() or "\0" in str(path):
            raise NetworkError(f"results must be a file path, not {path!r:.40}")
        self.path, self._sample_counts = Path(path), set(sample_counts)
        run = {**serialize_task(task), "samples": sample_counts, "seed": seed}
        self._has_real_loss, version = task.has_real_loss, 2 if task.has_real_loss else 1
        fields = {"format": FORMAT, "version": version, "run": run, "columns": COLUMNS[version]}
        self._header = json.loads(header := json.dumps(fields) + "\n")
        with self._translate_errors():
            self.path = self.path.expanduser()
            if self.path.exists() and not self.path.is_file():
                raise self.build_error("is not a regular file")
            if header.startswith(first_line := self._read_first_line()) and first_line != header:
                with self.path.open("ab") as file:
                    file.write(header[len(first_line) :].encode())
            # Read again, since another process may have created the file concurrently.
            self._validate_header(_parse_line(self._read_first_line()))

    def iter_trials(self) -> Iterator[tuple[int, int, Outcome]]:
        """Yield the sample size, index and outcome of each stored trial."""
        with self._translate_errors(), self.path.open(encoding="utf-8-sig", errors="replace") as file:
            for line_number, line in enumerate(file, 1):
                match row := _parse_line(line):
                    case [
                        int(m),
                        int(index),
                        int(mistakes) | float(mistakes),
                        int(error) | float(error),
                        int(tests),
                    ] if (
                        m in self._sample_counts
                        and (isinstance(mistakes, int) or self._has_real_loss)
                        and 0 <= mistakes <= m
                        and 0 <= error <= 1
                        and index >= 0
                        and 0 <= tests < 2**63
                    ):
                        yield m, index, Outcome(mistakes, error, tests)
                    # None is a line truncated by an interrupted write. Its trial is run again.
                    case _ if row not in (None, self._header):
                        raise self.build_error(f"has an invalid trial at line {line_number}")

    def append_trials(self, samples: int, batch: Iterable[tuple[int, Outcome]]) -> None:
        """Append a line for each (index, outcome) of `batch`."""
        lines = "".join(json.dumps([samples, index, *outcome]) + "\n" for index, outcome in batch)
        with self._translate_errors(), self.path.open("a+b") as file:
            file.seek(-1, SEEK_END)
            file.write((lines if file.read(1) == b"\n" else f"\n{lines}").encode())

    def build_error(self, cause: str) -> NetworkError:
        """Return the error for a file that this run cannot use."""
        return NetworkError(f"{self.path} {cause}; it was not modified: choose another results file")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, UnicodeError) as error:  # `expanduser` raises RuntimeError.
            cause = getattr(error, "strerror", None) or error
            raise NetworkError(f"cannot access the results file {self.path}: {cause}") from error

    def _read_first_line(self) -> str:
        if not self.path.exists():
            return ""
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.readline(MAX_HEADER_LENGTH)

    def _validate_header(self, header: object) -> None:
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise self.build_error("is not a results file")
        version = self._header["version"]
        if header.get("version") != version or not isinstance(stored_run := header.get("run"), dict):
            raise self.build_error(f"is not in version {version} of the format, which this task uses")
        for key in (*self._header["run"], *stored_run):
            if (actual := stored_run.get(key)) != (expected := self._header["run"].get(key)):
                difference = f"{key} {actual!r:.60} and not {expected!r:.60}"
                raise self.build_error(f"is for another run, with {difference}")


def _parse_line(line: str) -> object:
    try:
        return json.loads(line)
    except ValueError, RecursionError:
        return None
