import _thread
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from ravine.halt import Halt
from ravine.threads import count_threads, one_blas_thread, run_all


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_last_of_two_overlapping_fits_restores_the_limit_of_blas():
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in blas_threads()
        second.__exit__(None, None, None)
        assert blas_threads() == {2}


def test_any_thread_can_limit_blas():
    def limited():
        with one_blas_thread():
            return blas_threads()

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        assert pool.submit(limited).result() == {1}


def test_a_blas_that_is_loaded_during_a_fit_is_limited_until_the_fit_ends():
    program = """
import numpy, threadpoolctl
from ravine.halt import Halt
from ravine.threads import one_blas_thread, run_all
with one_blas_thread():
    import scipy.linalg
    with one_blas_thread():
        pass
    assert {each["num_threads"] for each in threadpoolctl.threadpool_info()} == {1}
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_ctrl_c_halts_the_tasks_though_it_does_not_end_a_wait(monkeypatch):
    """`interrupt_main` only sets a flag for the main thread, as Ctrl-C does on Windows."""
    halt, halted, waiting = Halt(), [], threading.Event()
    monkeypatch.setattr("ravine.threads.wait", lambda *given: (waiting.set(), wait(*given)))

    def task():
        waiting.wait()
        time.sleep(0.05)  # so that it is most likely within its wait
        _thread.interrupt_main()
        give_up = time.monotonic() + 60
        while not halt and time.monotonic() < give_up:
            time.sleep(0.01)
        halted.append(bool(halt))

    with pytest.raises(KeyboardInterrupt):
        run_all([task], 1, halt)
    assert halted == [True]


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_time_limit_may_be_longer_than_the_system_can_wait():
    with Halt().within(2 * threading.TIMEOUT_MAX) as halt:
        time.sleep(0.1)  # a timer would fail in its own thread
        assert not halt


def test_joblib_has_its_say_and_its_workers_share_the_cores():
    cores = count_threads(-1)
    assert count_threads(None) == cores
    with joblib.parallel_config(n_jobs=7):
        assert count_threads(None) == 7
    for backend in "loky", "threading":
        shares = joblib.Parallel(cores + 1, backend)(
            joblib.delayed(count_threads)(asked) for asked in (None, 3)
        )
        assert shares == [1, 3]
