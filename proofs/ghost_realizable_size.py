"""ghost_realizable, solved for m by the tangent of the logarithm at 6."""

from proofs.ghost_sizes import REALIZABLE_PROOF, TANGENT_FORM, derive_closed_form

DERIVATION = derive_closed_form("ghost_realizable_size", REALIZABLE_PROOF, TANGENT_FORM)
