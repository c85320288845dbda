"""ghost_realizable, solved for m by two iterations of `x = a + ln(x)`."""

from proofs.ghost_sizes import ITERATED_FORM, REALIZABLE_PROOF, derive_closed_form

DERIVATION = derive_closed_form("ghost_realizable_iterated", REALIZABLE_PROOF, ITERATED_FORM)
