"""The time limit, memory limit and progress of an enumeration of labellings.

Work is counted in steps of about 0.1 µs, one set insertion in Python, so forecasts are reproducible.
"""

import random
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from networks.errors import NetworkError
from networks.parallel import ProgressCallback
from networks.shattering.cost import TooCostlyError, format_count

STEPS_PER_SECOND = 10**7
MAX_BYTES = 2 * 10**9
PROBE_COUNT = 12

_ENTRY_BYTES = 150
_STEPS_BETWEEN_REPORTS = 200_000


@dataclass
class Budget:
    """Limits for the labellings of `point_count` points. Each stage is checked before it starts."""

    point_count: int
    max_seconds: Fraction
    report_progress: ProgressCallback = lambda stage, fraction: None

    def check_time(self, steps: int) -> None:
        """Raise `TooCostlyError` if `steps` exceed the time limit."""
        if (seconds := Fraction(steps, STEPS_PER_SECOND)) > self.max_seconds:
            raise TooCostlyError(seconds, self.max_seconds, 1, 1 << self.point_count, False)

    def check_memory(self, labelling_count: int) -> None:
        """Raise `NetworkError` if this many stored labellings exceed the memory limit."""
        if labelling_count * (_ENTRY_BYTES + self.point_count // 8) > MAX_BYTES:
            raise NetworkError(
                f"about {format_count(labelling_count)} labellings of {self.point_count:,} points would be "
                f"stored, which takes over {MAX_BYTES // 10**9} GB: use fewer points or a smaller class"
            )

    def check_candidates(self, candidate_count: int, steps: int) -> None:
        """Check a stage that stores the distinct ones among `candidate_count` labellings."""
        self.check_time(steps)
        # Duplicates are common, so only a large excess is rejected here. The stage checks its actual size.
        self.check_memory(min(candidate_count // 20, 1 << self.point_count))

    def track[Item](self, items: Collection[Item], steps_per_item: int) -> Iterator[Item]:
        """Check the time for all `items`, then yield them and report progress."""
        self.check_time(len(items) * steps_per_item)
        period = 1 + _STEPS_BETWEEN_REPORTS // (1 + steps_per_item)
        for index, item in enumerate(items, 1):
            yield item
            if not index % period:
                self.report_progress("Counting", min(index / len(items), 0.99))

    def walk_tree[Node](
        self, root: Node, expand: Callable[[Node], Sequence[Node]], count_steps: Callable[[Node], int]
    ) -> Iterator[Node]:
        """Yield the nodes of a search tree in preorder, after a forecast by Knuth's random-path estimator."""
        self.check_time(count_steps(root))
        pending_nodes, rng, total = list(expand(root)), random.Random(0), 0
        for probe_count in range(1, PROBE_COUNT + 1):
            weight, children = 1, pending_nodes[:]
            while children:
                weight, node = weight * len(children), rng.choice(children)
                total += weight * (steps := count_steps(node))
                if steps > self.max_seconds * STEPS_PER_SECOND:
                    self.check_time(weight * steps)
                children = list(expand(node))
            if total > 1000 * probe_count * self.max_seconds * STEPS_PER_SECOND:
                break
        self.check_time(forecast := total // probe_count + 1)
        yield root
        completed_count = reported_count = 0
        while pending_nodes:
            yield (node := pending_nodes.pop())
            pending_nodes += expand(node)
            if (
                completed_count := completed_count + count_steps(node)
            ) > reported_count + _STEPS_BETWEEN_REPORTS:
                reported_count = completed_count
                self.report_progress("Counting", min(completed_count / forecast, 0.99))
