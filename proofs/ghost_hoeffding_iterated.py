"""ghost_hoeffding, solved for m by two iterations of `x = a + ln(x)`."""

from proofs.ghost_sizes import HOEFFDING, ITERATED_FORM, derive_closed_form

DERIVATION = derive_closed_form("ghost_hoeffding_iterated", HOEFFDING, ITERATED_FORM)
