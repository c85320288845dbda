"""The worker process, in each environment from which users call the verifier."""

import asyncio
import errno
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest

import pacbounds as pb
from pacbounds.verify import checker, prover
from pacbounds.verify.timeout import WorkerStoppedError, run_with_timeout


def get_status(constant):
    return pb.prove(f"ln(x) <= x - {constant}", "x > 0", timeout=60).status


CONSTANTS, STATUSES = [0, 2, 1, 3] * 2, ["proved", "refuted"] * 4


def test_prove_runs_in_threads():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(get_status, CONSTANTS)) == STATUSES


def test_prove_runs_in_event_loop():
    async def run_cell():
        return get_status(1), await asyncio.to_thread(get_status, 2)

    assert asyncio.run(run_cell()) == ("proved", "refuted")


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_prove_runs_in_joblib_workers(backend):
    calls = (joblib.delayed(pb.prove)(f"ln(x) <= x - {c}", "x > 0", timeout=60) for c in CONSTANTS)
    assert [verdict.status for verdict in joblib.Parallel(2, backend=backend)(calls)] == STATUSES


def test_prove_runs_with_sigchld_ignored():
    previous_handler = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert get_status(1) == "proved"
    finally:
        signal.signal(signal.SIGCHLD, previous_handler)


@pytest.fixture
def failing_fork(monkeypatch):
    def fail():
        raise OSError(errno.EAGAIN, "Resource temporarily unavailable")

    monkeypatch.setattr(os, "fork", fail)


@pytest.mark.usefixtures("failing_fork")
def test_failed_fork_falls_back_to_current_process():
    verdict = pb.prove("ln(x) <= x - 1", "x > 0", timeout=60)
    assert (verdict.status, pb.check(verdict.certificate).status, get_status(2)) == (
        "proved",
        "proved",
        "refuted",
    )


@pytest.mark.usefixtures("failing_fork")
def test_timeout_applies_without_fork():
    assert pb.prove("Sum(1/i^2, (i, 1, n)) < pi^2/6", "n >= 1", "n", timeout=0.05).status == "unknown"
    certificate = pb.prove("ln(x) <= x - 1", "x > 0", timeout=60).certificate
    with pytest.raises(pb.UndecidedError, match="time limit"):
        pb.check(certificate, timeout=1e-9)


def test_timeout_interrupts_call_that_never_returns_to_python(monkeypatch):
    monkeypatch.setattr(prover, "decide_statement", lambda *_: sum(range(10**15)))
    verdict = pb.prove("x^2 >= 0", timeout=0.1)
    assert (verdict.status, verdict.reason) == ("unknown", "the time limit of 0.1 s was reached")


def test_worker_exit_is_reported():
    with pytest.raises(WorkerStoppedError, match="resources"):
        run_with_timeout(60, lambda: exit(1))


def test_unexpected_exception_does_not_propagate(monkeypatch):
    certificate = pb.prove("x^2 >= 0", timeout=60).certificate
    monkeypatch.setattr(prover, "decide_statement", lambda *_: 1 / 0)
    monkeypatch.setattr(checker, "build_proof", lambda *_: 1 / 0)
    verdict = pb.prove("x^2 >= 0", timeout=60)
    assert verdict.status == "unknown" and "ZeroDivisionError" in verdict.reason
    with pytest.raises(pb.UndecidedError, match="ZeroDivisionError"):
        pb.check(certificate)
