"""Property testing: Hypothesis strategies from conditions or theorems, and certified assertions."""

from pacbounds.testing.asserting import CounterexampleError, Tested, assert_holds, holds
from pacbounds.testing.strategies import points

__all__ = ["CounterexampleError", "Tested", "assert_holds", "holds", "points"]
