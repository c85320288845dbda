"""The proof search. Nothing here is trusted: the kernel checks every step."""
