"""The capacity of networks with hidden layers."""

from pacbounds.theorems import bibliography
from pacbounds.theorems.families import BAUM_HAUSSLER, HOLDEN, SECONDARY_SOURCE, SHAWE_TAYLOR
from pacbounds.theorems.record import Claim, Theorem
from pacbounds.theorems.source_errata import FEW_EXAMPLES, RECURRENT_TYING_ERRATUM

_TYING_ASSUMPTIONS = (
    "The graph of node classes is acyclic, with no edge inside a class.",
    "Each weight class feeds one node class.",
)
_STATES_NOTE = "The bound counts sequences of states of all nodes, so it covers several outputs."
_PER_NODE = "(h1^2/2 + h1/2 + 1)"

threshold_net_growth = Theorem(
    name="threshold_net_growth",
    summary="The capacity of a feedforward network of `N` threshold nodes with `W` weights.",
    claims=(Claim("tau(m) <= (e*m*N/W)^W", "N >= 2, m > W"), Claim("d <= 2*W*log2(e*N)", "N >= 2")),
    source=f"{BAUM_HAUSSLER}, 4.19",
    references=(bibliography.BAUM_HAUSSLER_1989, bibliography.HOLDEN_1993),
)

equivalence_product = Theorem(
    name="equivalence_product",
    summary="The growth of a threshold network with tied weights, where node class i has `c_i` nodes and "
    "`n_i` weight classes.",
    claims=(
        Claim("tau(m) <= 2*Phi(n_i - 1, m*c_i - 1)", case="the bias is a class of its own"),
        Claim("tau(m) <= Phi(n_i, m*c_i)", case="any bias"),
    ),
    assumes=_TYING_ASSUMPTIONS,
    remarks=(_STATES_NOTE,),
    source=f"{SHAWE_TAYLOR}, the proof of 4.1",
    references=(bibliography.SHAWE_TAYLOR_1991,),
    errata=(RECURRENT_TYING_ERRATUM,),
)

equivalence_growth = Theorem(
    name="equivalence_growth",
    summary="The capacity of a threshold network with `N` nodes and `W` classes of tied weights.",
    claims=(
        Claim("tau(m) <= (e*m*N/W)^W", "m*N >= W"),
        Claim("d <= 2*W*log2(e*N)"),
        Claim("tau(m) <= Phi(W, m*N)", case="exact sum"),
    ),
    assumes=_TYING_ASSUMPTIONS,
    remarks=(
        _STATES_NOTE,
        "At `N = 1` the printed proof has a gap, and `d <= W` holds directly.",
        "The exact sum is not in the paper. Each factor of equivalence_product counts small subsets of "
        "`m*c_i` items, and their unions are distinct subsets of `m*N` items with at most `W` members.",
    ),
    source=f"{SHAWE_TAYLOR}, 4.1 and 4.2",
    references=(bibliography.SHAWE_TAYLOR_1991,),
    errata=(FEW_EXAMPLES, RECURRENT_TYING_ERRATUM),
)

one_hidden_layer_lower = Theorem(
    name="one_hidden_layer_lower",
    summary="Lower bounds for one hidden layer of `h` threshold nodes on `n` real inputs.",
    claims=(
        Claim("d >= n*h + 1", case="fully connected"),
        Claim("d >= 2*floor(h/2)*n", case="Baum's construction"),
        Claim("d >= c + 1", case="any connections"),
    ),
    assumes=("Each hidden node is connected to the output node.",),
    remarks=("`c` counts the connections from the inputs, with any that go straight to the output.",),
    source=f"Baum and Bartlett, as in {HOLDEN}, 4.20 and after",
    references=(bibliography.HOLDEN_1993,),
)

two_hidden_layers_lower = Theorem(
    name="two_hidden_layers_lower",
    summary="Lower bounds for two fully connected hidden layers of threshold nodes on `n` real inputs.",
    claims=(
        Claim(f"d >= n*h1 + h1*(min(h2, floor(2^h1/{_PER_NODE})) - 1) + 1", "n >= h1"),
        Claim("d >= n*h1 + floor(h1*(h2 - 1)/2) + 1", "1 < n < h1, h2 <= h1"),
        Claim(f"d >= n*h1 + n*(min(h2, floor(Phi(n, h1)/{_PER_NODE})) - 1) + 1", "1 < n < h1 < h2"),
    ),
    remarks=("Holden's quotients may be floors in the original, so each is rounded down.",),
    source=f"Bartlett, as in {HOLDEN}, eq 4.33 to 4.35",
    references=(bibliography.HOLDEN_1993,),
)

maass_superlinear = Theorem(
    name="maass_superlinear",
    summary="The VC dimension of some networks on binary inputs grows faster than their size.",
    claims=(
        Claim("d >= W*log2(W)", case="two hidden layers of threshold nodes, at most `33*W` edges"),
        Claim("d >= n*log2(n)", case="`n` inputs, at most `33*n` edges"),
    ),
    source=f"Maass, as in {HOLDEN}, 4.21 and 4.22",
    references=(bibliography.HOLDEN_1993,),
    only_exists=True,
)

sontag_two_inputs = Theorem(
    name="sontag_two_inputs",
    summary="Some networks with two inputs, one hidden layer and direct connections to the output shatter "
    "as many points as they have weights.",
    claims=(Claim("d >= W"),),
    source=f"Sontag, as in {HOLDEN}, after 4.22",
    references=(bibliography.HOLDEN_1993,),
    only_exists=True,
)

TITLE = "The capacity of multilayer networks"

piecewise_polynomial_net = Theorem(
    name="piecewise_polynomial_net",
    summary="The growth of a layered network whose activations have `p + 1` polynomial pieces, with one "
    "linear output, thresholded.",
    claims=(Claim("tau(m) <= 2*(2*e*m*k_i*p*c_i/W_i)^W_i", "m*k_i*p >= W_i"),),
    assumes=(
        "Layer i has `k_i` units, and layers 1 to i have `W_i` parameters in all.",
        "The pieces have degree at most `D`, and `c_i = 1 + (i - 1)*D^(i - 1)`.",
    ),
    remarks=(
        "ReLU has `p = 1` and `D = 1`. If `D = 0`, `W_i` counts only the parameters that layer i uses.",
        "The paper asks that `m` be at least the sum of the `W_i`. Its proof counts sign patterns layer by "
        "layer, which needs only the condition given here.",
    ),
    source="Bartlett, Harvey, Liaw and Mehrabian, JMLR 20, Theorem 7",
    references=(bibliography.BARTLETT_2019,),
)

sigmoid_capacity = Theorem(
    name="sigmoid_capacity",
    summary="The VC dimension of a feedforward network of `N` standard sigmoid units with one output. It "
    "bounds the pseudo-dimension too.",
    claims=(Claim("d <= ((W + 2)*N)^2 + 11*(W + 2)*N*log2(18*(W + 2)*N^2)"),),
    remarks=(
        "It covers Gaussians with adaptive centres and widths. The exponent `z` of each is affine in the "
        "inputs and their squared norm, and `exp(z)` is the limit of `exp(c)/(1 + exp(c - z))` as `c` grows. "
        "On a finite set, a small shift of the output's bias makes every output non-zero, so a large `c` "
        "keeps all the signs.",
    ),
    source=f"Karpinski and Macintyre, as Theorem 14.2 of Anthony and Bartlett, {SECONDARY_SOURCE}",
    references=(bibliography.KARPINSKI_MACINTYRE_1997, bibliography.ANTHONY_BARTLETT_1999),
)
