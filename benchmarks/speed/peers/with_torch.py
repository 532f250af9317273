"""PyTorch: a gradient with no update, and torch-levenberg-marquardt on all rows at once."""

import logging
import math
import time
from itertools import pairwise

import torch
import torch_levenberg_marquardt as tlm

from benchmarks.harness import cpu_seconds, serve

torch.set_num_threads(1)
logging.disable(logging.WARNING)  # one for each failed factorisation, which is only a rejected step


def network(sizes):
    layers = [
        each for pair in pairwise(sizes) for each in (torch.nn.Linear(*pair), torch.nn.Tanh())
    ]
    return torch.nn.Sequential(*layers[:-1])


def epoch(kind, sizes, x, y, epochs):
    model, x, y = network(sizes), torch.tensor(x), torch.tensor(y)

    def gradient():
        model.zero_grad()
        torch.nn.functional.mse_loss(model(x), y).backward()

    return min(cpu_seconds(gradient) for _ in range(epochs))


def to_goal(hidden, x, y, goal, seed, limit):
    torch.manual_seed(seed)
    x, y = torch.tensor(x, dtype=torch.float32), torch.tensor(y, dtype=torch.float32)
    trainer = tlm.training.LevenbergMarquardtModule(
        network((x.shape[1], hidden, 1)), tlm.loss.MSELoss(), solve_method="cholesky"
    )
    started = time.process_time()
    while time.process_time() - started < limit:
        if trainer.training_step(x, y)[1] <= goal**2:
            return time.process_time() - started
    return math.inf


serve(f"PyTorch {torch.__version__}", epoch, to_goal)
