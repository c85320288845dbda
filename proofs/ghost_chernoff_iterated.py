"""ghost_chernoff, solved for m by two iterations of `x = a + ln(x)`."""

from proofs.ghost_sizes import CHERNOFF, ITERATED_FORM, derive_closed_form

DERIVATION = derive_closed_form("ghost_chernoff_iterated", CHERNOFF, ITERATED_FORM)
