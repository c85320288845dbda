"""The counterexample search. Nothing here is trusted: the kernel checks every witness."""
