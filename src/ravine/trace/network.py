"""The trace of a network: its setting, its steps and its outcome."""

from itertools import accumulate

from ravine.network import Network
from ravine.text import count
from ravine.trace import learning, preparing
from ravine.trace.lesson import Lesson
from ravine.trace.narration import Teller
from ravine.trace.request import Request
from ravine.trace.story import Node, Story, cut_notice, number, shown


def network_story(lesson: Lesson, request: Request) -> Story:
    steps, sizes = learning.take_steps(lesson, request), lesson.member.network.sizes
    inputs, outputs = preparing.input_names(lesson), preparing.output_names(lesson)
    hidden = zip(accumulate(sizes[1:-1], initial=1), sizes[1:-1], strict=False)
    layers = [
        [Node(f"x{n + 1}", inputs[n]) for n in range(shown(sizes[0]))],
        *([Node(f"h{start + n}") for n in range(shown(size))] for start, size in hidden),
        [Node(f"y{n + 1}", outputs[n]) for n in range(shown(sizes[-1]))],
    ]
    rule = "The delta rule" if lesson.trainer.name == "delta" else "Backpropagation"
    return Story(
        title=f"{rule} on a {'-'.join(map(str, sizes))} network",
        setting=[_rule(lesson), *lesson.notes, *cut_notice(sizes)],
        layers=layers,
        sizes=sizes,
        frames=lambda: (
            frame
            for n, step in enumerate(steps, 1)
            for frame in Teller(lesson, layers, step).tell(n)
        ),
        outcome=[_outcome(lesson, steps[-1].after, len(steps))],
        facts=lambda: learning.facts(lesson, steps, inputs, outputs),
    )


def _rule(lesson: Lesson) -> str:
    network, trainer = lesson.member.network, lesson.trainer
    hidden = f"{network.activation} hidden units and " * (len(network.sizes) > 2)
    loss = lesson.loss.replace("squared", "squared error")
    momentum = f", with momentum {trainer.momentum:g}" * bool(trainer.momentum)
    return (
        f"It has {hidden}{network.output} outputs. "
        f"The loss is {loss}, and the rate is {trainer.rate:g}{momentum}."
    )


def _outcome(lesson: Lesson, trained: Network, steps: int) -> str:
    before, after = (learning.table_rms(lesson, net) for net in (lesson.member.network, trained))
    rows, most = len(lesson.labelled), learning.SCORED_ROWS
    where = f"the table's {count(rows, 'row')}" if rows <= most else f"{most:,} of the table's rows"
    error = "RMS error in the target's units" if lesson.member.decoder else "outputs' RMS error"
    return (
        f"Over {where}, the {error} was {number(before)} with the first weights, and is "
        f"{number(after)} after {count(steps, 'step')}."
    )
