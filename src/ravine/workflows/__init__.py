"""What a user asks of ravine, from files to results, for every front door.

A workflow returns a result, with its notices, and never prints. A notice that cannot wait for the
end, such as how a table was read before a long fit, goes to a function that the door gives.
"""

from collections.abc import Callable

Tell = Callable[[str], None]
