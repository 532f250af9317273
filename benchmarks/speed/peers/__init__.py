"""Each module serves one tool. All use tanh units where the tool has them, and a linear output.

`epoch(kind, sizes, x, y, epochs)` gives the CPU seconds of one epoch, the best of a few warm runs.
`to_goal(hidden, x, y, goal, seed, limit)` gives the CPU seconds to an RMS error, or infinity.
"""
