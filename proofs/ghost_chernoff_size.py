"""ghost_chernoff, solved for m by the tangent of the logarithm at 6."""

from proofs.ghost_sizes import CHERNOFF, TANGENT_FORM, derive_closed_form

DERIVATION = derive_closed_form("ghost_chernoff_size", CHERNOFF, TANGENT_FORM)
