"""`ravine serve` beside `mlflow models serve`, and the app's waits. All is on loopback."""

import argparse
import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx2
import numpy as np
import pandas as pd
import psutil

from benchmarks.harness import ROOT, print_table, seconds, spread
from ravine.workflows.writing import write

RAVINE = [sys.executable, "-m", "ravine"]
PENGUINS, TARGET = ROOT / "examples" / "penguins.csv", "body_mass_g"
ROUNDS, ROUND_SECONDS, LONG_RUN = 3, 1.5, 100_000
NO_TELEMETRY = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(line, folder, path="/ping", **how):
    """Yield a server's process and its port, once it answers."""
    port, how = free_port(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | how
    process = psutil.Popen([*line, "--port", str(port)], cwd=folder, **how)
    try:
        with httpx2.Client(trust_env=False) as client:
            while process.poll() is None:
                with suppress(httpx2.ConnectError):
                    client.get(f"http://127.0.0.1:{port}{path}", timeout=60)
                    break
                time.sleep(0.02)
        yield process, port
    finally:
        family = [process, *process.children(recursive=True)]
        for each in family:
            with suppress(psutil.NoSuchProcess):
                each.terminate()
        psutil.wait_procs(family, timeout=5)


def cpu_used(process):
    return sum(sum(each.cpu_times()[:2]) for each in [process, *process.children(recursive=True)])


def requests(port):
    """Single rows for ever, as the bytes of whole requests, so that the client costs little."""
    rows = pd.read_csv(PENGUINS).dropna().drop(columns=TARGET).to_dict("records")
    head = f"POST /invocations HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Type: application/json"
    bodies = [json.dumps({"dataframe_records": [row]}) for row in rows]
    return cycle(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode() for body in bodies)


async def load(port, connections, duration=np.inf, count=np.inf):
    """Return each request's seconds, and the rate, on connections that are kept open."""
    waits, rows, started = [], requests(port), time.perf_counter()

    async def connection():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while len(waits) < count and (sent := time.perf_counter()) < started + duration:
            writer.write(next(rows))
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
            assert head.startswith(b"HTTP/1.1 200"), body
            waits.append(time.perf_counter() - sent)
        writer.close()

    await asyncio.gather(*(connection() for _ in range(connections)))
    return waits, len(waits) / (time.perf_counter() - started)


def one_round(process, port, connections):
    before = cpu_used(process)
    waits, rate = asyncio.run(load(port, connections, ROUND_SECONDS))
    return rate, 1000 * np.quantile(waits, 0.99), 1000 * (cpu_used(process) - before) / len(waits)


def start_mlflow(python, folder, stack):
    """Return its name and its server, which has its default of one worker, as ravine's has."""
    programs = Path(python).absolute().parent
    env = os.environ | NO_TELEMETRY | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    script = ROOT / "benchmarks" / "with_mlflow.py"
    line = [programs / "python", "-P", script, PENGUINS, TARGET, folder / "catboost"]
    saved = subprocess.run(line, cwd=folder, env=env, capture_output=True, text=True)
    if saved.returncode:
        print("MLflow is absent: it did not start under", python)
        return {}
    line = ["mlflow", "models", "serve", "-m", "catboost", "--env-manager", "local"]
    return {saved.stdout.splitlines()[-1]: stack.enter_context(running(line, folder, env=env))}


def services(python, folder, long_run):
    subprocess.run([*RAVINE, "fit", PENGUINS, "-t", TARGET], cwd=folder, capture_output=True)
    with ExitStack() as stack:
        own = stack.enter_context(running([*RAVINE, "serve", "model.ravine"], folder))
        servers = {"ravine": own} | (start_mlflow(python, folder, stack) if python else {})
        for _, port in servers.values():
            asyncio.run(load(port, 16, count=300))
        rows = []
        for connections in 1, 16:
            rounds = [
                [one_round(*each, connections) for each in servers.values()] for _ in range(ROUNDS)
            ]
            rounds = np.array(rounds)  # rounds x servers x figures
            for place, name in enumerate(servers):
                ratio = spread(rounds[:, 0, 0] / rounds[:, place, 0]) if place else ""
                rate, slow, cpu = np.median(rounds[:, place], axis=0)
                rows.append([name, connections, round(rate), slow, cpu, ratio])
        header = ["Server", "Connections", "Rows/s", "99th percentile, ms", "CPU ms a row"]
        print_table("Single rows of the penguins", [*header, "ravine's rate over it"], rows)

        process, port = own
        sizes = [["0", f"{process.memory_info().rss / 1e6:.1f}"]]
        for half in 1, 2:
            asyncio.run(load(port, 16, count=long_run // 2))
            sizes.append([f"{half * long_run // 2:,}", f"{process.memory_info().rss / 1e6:.1f}"])
        print_table("The memory of ravine serve", ["Further requests", "Resident MB"], sizes)


def large_table(path):
    """Write 100 MB: 20 numbers and a target."""
    inputs = np.random.default_rng(0).normal(size=(650_000, 20))
    frame = pd.DataFrame(inputs).add_prefix("x").assign(y=np.sin(inputs[:, :5]).sum(axis=1))
    write([frame.round(4)], path)


def app(folder):
    large_table(folder / "large.csv")
    line, started = [*RAVINE, "app", "--no-browser", "--folder", "work"], time.perf_counter()
    with running(line, folder, "/", stderr=subprocess.PIPE) as (process, port):
        client = httpx2.Client(
            base_url=f"http://127.0.0.1:{port}", follow_redirects=True, trust_env=False
        )
        client.get(process.stderr.readline().split()[-1].decode()).raise_for_status()
        rows = [["From the command to the first page", time.perf_counter() - started]]

        def start(**fields):
            return client.post("/runs", data=fields).url.path

        def finish(run):
            while client.get(f"{run}/progress").json()["running"]:
                time.sleep(0.05)
            assert "The command that repeats" in client.get(run).text
            assert client.get(run.replace("runs", "results") + "/facts.json").json()
            return run

        def open_large():
            with (folder / "large.csv").open("rb") as file:
                client.post("/tables?name=large.csv", content=file)
            finish(start(command="inspect", table="large.csv"))

        table = finish(start(example="penguins.csv"))
        size = (folder / "large.csv").stat().st_size / 1e6
        rows.append([f"Upload a table of {size:.0f} MB and show it", seconds(open_large)])
        fit = start(command="fit", table="large.csv", option="--target=y")
        while not client.get(f"{fit}/progress").json()["error"]:
            time.sleep(0.1)
        pages = ["/", table, f"{table}?view=predict", fit] * 25
        waits = []
        for page in pages:
            waits.append(seconds(client.get, page))
            time.sleep(0.03)
        rows.append(["A page while that table is fitted: median", median(waits)])
        rows.append(["The slowest of 100", max(waits)])
        client.post(f"{fit}/stop")
        rows.append(["From Stop to the report", seconds(finish, fit)])
    print_table("The app", ["Wait", "Seconds"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="Not used.")
    parser.add_argument("--peers", help="A Python that has MLflow and CatBoost.")
    parser.add_argument("--requests", type=int, default=LONG_RUN, help="For the test of memory.")
    parser.add_argument("--only", choices=["service", "app"])
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        if options.only != "app":
            services(options.peers, Path(folder), options.requests)
        if options.only != "service":
            app(Path(folder))


if __name__ == "__main__":
    main()
