"""ghost_hoeffding, solved for m by the tangent of the logarithm at 6."""

from proofs.ghost_sizes import HOEFFDING, TANGENT_FORM, derive_closed_form

DERIVATION = derive_closed_form("ghost_hoeffding_size", HOEFFDING, TANGENT_FORM)
