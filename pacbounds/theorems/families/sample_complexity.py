"""Upper bounds on sample complexity, in closed form."""

from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Trait
from pacbounds.theorems.families import BAUM_HAUSSLER, HOLDEN, SHAWE_TAYLOR
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Claim
from pacbounds.theorems.source_errata import FITTED_BASIS, RECURRENT_TYING_ERRATUM, TOLERANT_EXPONENT

holden_phi_net = Guarantee(
    name="holden_phi_net",
    summary="The sample complexity of a Φ-net with `W` weights.",
    claims=(Claim("m >= 32*W/eps*ln(32/eps)", "W >= 4, eps <= 1/4"),),
    tolerance="eps/2",
    failure="8*exp(-1.5*W)",
    needs=Trait.PHI_NET,
    binary_only=True,
    remarks=("Holden's eq 5.9 follows not from 5.8, but from `4*e*ln(x) <= x` for `x >= 256`.",),
    source=f"{HOLDEN}, 5.3",
    references=(bibliography.HOLDEN_1993,),
    errata=(FITTED_BASIS,),
)

holden_phi_net_confident = Guarantee(
    name="holden_phi_net_confident",
    summary="The sample complexity of a Φ-net with `W` weights, with a confidence that grows with `m`.",
    claims=(Claim("m >= 64*W/eps*ln(64/eps)", "W >= 4, eps <= 1/4"),),
    tolerance="eps/2",
    failure="8*exp(-eps*m/32)",
    needs=Trait.PHI_NET,
    binary_only=True,
    source=f"{HOLDEN}, 5.3",
    references=(bibliography.HOLDEN_1993,),
    errata=(FITTED_BASIS,),
)

holden_sparse = Guarantee(
    name="holden_sparse",
    summary="The sample complexity of a Φ-net with only `l` of its `W` weights non-zero.",
    claims=(Claim("m >= 32*l/eps*ln(32*W/eps)", "W > l >= 4, eps <= 1/4"),),
    tolerance="eps/2",
    failure="8*exp(-1.5*l)",
    needs=Trait.SPARSE_PHI_NET,
    binary_only=True,
    source=f"{HOLDEN}, 5.8",
    references=(bibliography.HOLDEN_1993,),
)

baum_haussler = Guarantee(
    name="baum_haussler",
    summary="The sample complexity of a network of `N` threshold nodes with `W` weights.",
    claims=(Claim("m >= 32*W/eps*ln(32*N/eps)", "N >= 2, W >= 4, eps <= 1/2"),),
    tolerance="eps/2",
    failure="8*exp(-1.5*W)",
    needs=Trait.THRESHOLD_NET,
    binary_only=True,
    source=f"{BAUM_HAUSSLER}, table 5.2",
    references=(bibliography.BAUM_HAUSSLER_1989, bibliography.HOLDEN_1993),
)

baum_haussler_confident = Guarantee(
    name="baum_haussler_confident",
    summary="The sample complexity of a threshold network, with a confidence that grows with `m`.",
    claims=(Claim("m >= 64*W/eps*ln(64*N/eps)", "N >= 2, W >= 4, eps <= 1/2"),),
    tolerance="eps/2",
    failure="8*exp(-eps*m/32)",
    needs=Trait.THRESHOLD_NET,
    binary_only=True,
    source=f"{BAUM_HAUSSLER}, table 5.2",
    references=(bibliography.BAUM_HAUSSLER_1989, bibliography.HOLDEN_1993),
)

baum_haussler_sparse = Guarantee(
    name="baum_haussler_sparse",
    summary="The sample complexity of a threshold network that uses at most `N` nodes and `W - N` of its "
    "possible edges.",
    claims=(
        Claim(
            "m >= 32*W/eps*ln(32*N*possible_edges/eps)",
            "N >= 2, W >= N + 2, possible_edges >= W - N, eps <= 1/2",
        ),
    ),
    defines={"W": "edges + N"},
    tolerance="eps/2",
    failure="8*exp(-1.5*W)",
    needs=Trait.SPARSE_THRESHOLD_NET,
    binary_only=True,
    source=f"{BAUM_HAUSSLER}, the end of 5.4",
    references=(bibliography.BAUM_HAUSSLER_1989, bibliography.HOLDEN_1993),
)

vc_consistent = Guarantee(
    name="vc_consistent",
    summary="The sample complexity of a class of VC dimension `d`, in the realizable case.",
    claims=(Claim("m > (ln((d/(d - 1))/delta) + 2*d*ln(6/eps))/(eps*(1 - sqrt(eps)))", "d >= 2"),),
    tolerance="0",
    needs=Trait.VC,
    source=f"{SHAWE_TAYLOR}, 3.2",
    references=(bibliography.SHAWE_TAYLOR_1991,),
)

vc_tolerant = Guarantee(
    name="vc_tolerant",
    summary="The sample complexity of a class of VC dimension `d`, with training error at most `(1 - "
    "gamma)*eps`.",
    claims=(
        Claim("m > (4*ln(4/delta) + 6*d*ln(4/(gamma^(4/3)*eps)))/(gamma^2*eps*(1 - sqrt(eps)))", "d >= 1"),
    ),
    needs=Trait.VC,
    source=f"{SHAWE_TAYLOR}, 3.3, and {HOLDEN}, 5.9, corrected",
    references=(bibliography.HOLDEN_1993, bibliography.SHAWE_TAYLOR_1991),
    errata=(TOLERANT_EXPONENT,),
)

equivalence_consistent = Guarantee(
    name="equivalence_consistent",
    summary="The sample complexity of `N` threshold nodes with `W` classes of tied weights, in the "
    "realizable case.",
    claims=(Claim("m >= (ln(1.3/delta) + 2*W*ln(6*sqrt(N)/eps))/(eps*(1 - sqrt(eps)))"),),
    tolerance="0",
    needs=Trait.EQUIVALENCE_NET,
    remarks=("At `W <= 2` the printed proof has a gap, which consistent_tail closes.",),
    source=f"{SHAWE_TAYLOR}, 2.5",
    references=(bibliography.SHAWE_TAYLOR_1991,),
    errata=(RECURRENT_TYING_ERRATUM,),
)

equivalence_tolerant = Guarantee(
    name="equivalence_tolerant",
    summary="The sample complexity of `N` threshold nodes with `W` classes of tied weights, with training "
    "error at most `(1 - gamma)*eps`.",
    claims=(Claim("m >= (4*ln(4/delta) + 6*W*ln(4*N/(gamma^(4/3)*eps)))/(gamma^2*eps*(1 - sqrt(eps/N)))"),),
    needs=Trait.EQUIVALENCE_NET,
    source=f"{SHAWE_TAYLOR}, 2.6, corrected",
    references=(bibliography.SHAWE_TAYLOR_1991,),
    errata=(TOLERANT_EXPONENT, RECURRENT_TYING_ERRATUM),
)

blumer = Guarantee(
    name="blumer",
    summary="The sample complexity of a class of VC dimension `d`, in the realizable case.",
    claims=(Claim("m >= max(4/eps*log2(2/delta), 8*d/eps*log2(13/eps))", "d >= 1"),),
    tolerance="0",
    needs=Trait.VC,
    source="Blumer, Ehrenfeucht, Haussler and Warmuth 1989, as quoted in secondary sources",
    references=(bibliography.BLUMER_1989,),
)

TITLE = "Sample complexity in closed form"

finite_consistent = Guarantee(
    name="finite_consistent",
    summary="The sample complexity of a class of `H` hypotheses, in the realizable case.",
    claims=(Claim("m >= ln(H/delta)/eps"),),
    tolerance="0",
    needs=Trait.FINITE,
    source="Mohri, Rostamizadeh and Talwalkar, chapter 2",
    references=(bibliography.MOHRI_2018,),
)
