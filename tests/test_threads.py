import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info, threadpool_limits

from ravine.threads import one_blas_thread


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
from ravine.threads import one_blas_thread
with one_blas_thread():
    import scipy.linalg
    with one_blas_thread():
        pass
    assert {each["num_threads"] for each in threadpoolctl.threadpool_info()} == {1}
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
