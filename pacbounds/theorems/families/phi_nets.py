"""The capacity of Φ-nets: weighted sums of fixed basis functions, thresholded."""

from pacbounds.theorems import bibliography
from pacbounds.theorems.families import HOLDEN
from pacbounds.theorems.record import Claim, Theorem

phi_net_capacity = Theorem(
    name="phi_net_capacity",
    summary="The capacity of a Φ-net with `W` weights.",
    claims=(
        Claim("tau(m) <= 2*Phi(W - 1, m - 1)", case="with a bias"),
        Claim("tau(m) <= Phi(W, m)", case="without a bias"),
        Claim("d <= W"),
    ),
    assumes=("The basis is fixed.",),
    source=f"{HOLDEN}, 4.4 and 4.13",
    references=(bibliography.HOLDEN_1993,),
)

restricted_phi_net = Theorem(
    name="restricted_phi_net",
    summary="A Φ-net whose basis holds the constant and all `n` inputs shatters what a halfspace does.",
    claims=(Claim("d >= n + 1"),),
    remarks=("In the same way, `d` is at least the VC dimension of any part of the basis.",),
    source=f"{HOLDEN}, 4.7 and eq 4.7",
    references=(bibliography.HOLDEN_1993,),
)

polynomial_capacity = Theorem(
    name="polynomial_capacity",
    summary="The VC dimension of polynomial classifiers on `n` inputs.",
    claims=(
        Claim("d = binomial(n + degree, degree)", case="real inputs"),
        Claim("d = Phi(degree, n)", case="binary inputs"),
    ),
    source=f"{HOLDEN}, eq 2.25 and 4.6",
    references=(bibliography.HOLDEN_1993,),
)

rbf_capacity = Theorem(
    name="rbf_capacity",
    summary="The VC dimension of a radial basis network with `p` distinct fixed centres and no bias.",
    claims=(Claim("d = p"),),
    assumes=("The kernel is linear, Gaussian, multiquadric or inverse multiquadric.",),
    source=f"{HOLDEN}, 4.14, by Micchelli's theorems (4.11 and 4.12)",
    references=(bibliography.HOLDEN_1993,),
)

rbf_affine_capacity = Theorem(
    name="rbf_affine_capacity",
    summary="The VC dimension of a radial basis network with `p` distinct fixed centres and an affine part.",
    claims=(
        Claim("d <= p + n + 1", "p >= n + 1", case="upper"),
        Claim("d >= p", "p >= n + 1", case="lower"),
    ),
    assumes=("The kernel is cubic or the thin plate spline.",),
    source=f"{HOLDEN}, 4.15",
    references=(bibliography.HOLDEN_1993,),
)

rbf_independence = Theorem(
    name="rbf_independence",
    summary="A radial basis network on distinct fixed centres shatters as many points as it has weights, "
    "with those of its bias or its affine part.",
    claims=(Claim("d = W"),),
    assumes=("The kernel is one of those of rbf_capacity and rbf_affine_capacity.",),
    remarks=(
        "The basis is linearly independent, so dudley applies. Gaussians and inverse multiquadrics vanish at "
        "infinity, unlike a non-zero polynomial. On a generic line, each of the other kernels has a real or "
        "complex singularity that no other basis function shares.",
    ),
    source="a direct argument",
    references=(bibliography.MANUAL,),
)

rbf_adaptive_capacity = Theorem(
    name="rbf_adaptive_capacity",
    summary="A radial basis network whose `p` centres adapt shatters at least `p` points.",
    claims=(Claim("d >= p"), Claim("d >= p*(n + 1)", case="Gaussians and a bias")),
    assumes=("The kernel is one of those of rbf_capacity and rbf_affine_capacity.",),
    remarks=(
        "Holden gives no upper bound, except for a kernel that is an even power of the distance: "
        "that network lies inside a polynomial class. For Gaussians, see sigmoid_capacity.",
        "The second claim is not Holden's. Against a negative bias, well-separated Gaussians act as `p` "
        "balls, each of which shatters its own `n + 1` points.",
    ),
    source=f"{HOLDEN}, 4.16 and eq 4.28",
    references=(bibliography.HOLDEN_1993,),
)

TITLE = "The capacity of Φ-nets"

sparse_growth = Theorem(
    name="sparse_growth",
    summary="The growth of a Φ-net with only `l` of its `W` weights non-zero, the bias among them.",
    claims=(
        Claim("tau(m) <= binomial(W - 1, l - 1)*2*Phi(l - 1, m - 1)", "2 <= l < W", case="exact"),
        Claim("tau(m) < (W*e*m/l)^l", "2 <= l < W, m >= l", case="elementary"),
    ),
    source=f"{HOLDEN}, 4.8 and eq 4.9, 5.27 and 5.29",
    references=(bibliography.HOLDEN_1993,),
)

sparse_halfspaces_lower = Theorem(
    name="sparse_halfspaces_lower",
    summary="A lower bound for halfspaces through the origin with `l` non-zero weights on `n` real inputs.",
    claims=(Claim("d >= l*(floor(log2(n/l)) + 1)", "l <= n"),),
    remarks=("Each weight gets its own block of inputs, in which `2^j` inputs shatter `j + 1` points.",),
    source="Ahsen and Vidyasagar, JMLR 20, Theorem 6",
    references=(bibliography.AHSEN_VIDYASAGAR_2019,),
)
