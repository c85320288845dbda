"""Growth functions and VC dimensions of classes in general, and of the standard geometric ones."""

from pacbounds.theorems import bibliography
from pacbounds.theorems.families import HOLDEN, SHALEV_SHWARTZ
from pacbounds.theorems.record import Claim, Theorem
from pacbounds.theorems.source_errata import SAUER_POWER
from pacbounds.validation import COUNT, POSITIVE_COUNT, Constraint

LABEL_COUNT = ("the number of labels", Constraint("x >= 2", "an integer of at least 2", is_integer=True))
_BASE_GROWTH = ("the growth function of the base class, at `m`", POSITIVE_COUNT)

sauer = Theorem(
    name="sauer",
    summary="Sauer's lemma: the growth function of a class of VC dimension `d`.",
    claims=(Claim("tau(m) <= Phi(d, m)"),),
    source=f"{HOLDEN}, 3.6",
    references=(bibliography.HOLDEN_1993,),
)

sauer_exponential = Theorem(
    name="sauer_exponential",
    summary="Sauer's sum grows as a polynomial of degree `d`.",
    claims=(Claim("Phi(d, m) < (e*m/d)^d", "m >= d >= 1"),),
    source=f"{HOLDEN}, eq 3.9",
    references=(bibliography.HOLDEN_1993,),
)

sauer_polynomial = Theorem(
    name="sauer_polynomial",
    summary="A simpler and looser form of Sauer's bound.",
    claims=(Claim("tau(m) <= m^d + 1"),),
    source=f"{HOLDEN}, eq 3.10, corrected",
    references=(bibliography.HOLDEN_1993,),
    errata=(SAUER_POWER,),
)

finite_class = Theorem(
    name="finite_class",
    summary="The capacity of a class of `H` hypotheses.",
    claims=(Claim("d <= log2(H)", case="dimension"), Claim("tau(m) <= H", case="growth")),
    source=f"{HOLDEN}, 3.2.2",
    references=(bibliography.HOLDEN_1993,),
)

cover = Theorem(
    name="cover",
    summary="The capacity of halfspaces with a bias, on `n` real inputs.",
    claims=(Claim("tau(m) = 2*Phi(n, m - 1)"), Claim("d = n + 1")),
    source=f"{HOLDEN}, 4.2",
    references=(bibliography.HOLDEN_1993,),
)

dudley = Theorem(
    name="dudley",
    summary="The VC dimension of the signs of a vector space of functions.",
    claims=(Claim("d = dimension"),),
    assumes=("The dimension is taken on the domain from which the inputs really come.",),
    source=f"{HOLDEN}, 4.5",
    references=(bibliography.HOLDEN_1993,),
)

standard_classes = Theorem(
    name="standard_classes",
    summary="VC dimensions of geometric classes whose positive side is fixed.",
    claims=(
        Claim("d = 2*j", case="unions of intervals"),
        Claim("d = 1", case="thresholds"),
        Claim("d = 2*n", case="boxes"),
        Claim("d = n + 1", case="balls"),
        Claim("d = 2*j + 1", "j >= 3", case="convex polygons"),
    ),
    remarks=("If the side is learned too, the growth function at most doubles.",),
    source="Mohri, Rostamizadeh and Talwalkar, chapter 3",
    references=(bibliography.MOHRI_2018,),
)

TITLE = "Growth functions and VC dimensions"

stump_growth = Theorem(
    name="stump_growth",
    summary="The growth function of decision stumps: each of `l` features has `m - 1` splits, in two "
    "directions.",
    claims=(Claim("tau(m) <= 2*l*(m - 1) + 2"),),
    remarks=("The VC dimension is the largest `d` with `binomial(d, floor(d/2)) <= 2*l`.",),
    source="a direct count",
    references=(bibliography.MANUAL,),
)

square_capacity = Theorem(
    name="square_capacity",
    summary="The VC dimension of axis-parallel squares in the plane.",
    claims=(Claim("d = 3"),),
    remarks=(
        "If boxes shatter four points, each is extreme in one direction. Say that the horizontal range is "
        "the larger. A square that contains the leftmost and the rightmost point is at least that high, so "
        "it cannot exclude both the top and the bottom point.",
    ),
    source="a direct argument",
    references=(bibliography.MANUAL,),
)

conjunction_capacity = Theorem(
    name="conjunction_capacity",
    summary="The VC dimension of conjunctions of literals over `n` Boolean inputs.",
    claims=(Claim("d = n", "n >= 2"),),
    remarks=(
        "Each of `n + 1` shattered points needs a literal that excludes it alone. Two of these share a "
        "variable, and they can be neither equal nor opposite. The points with a single 0 are shattered.",
    ),
    source="a direct argument",
    references=(bibliography.MANUAL,),
)

junction_capacity = Theorem(
    name="junction_capacity",
    summary="The capacity of the AND, or of the OR, of `j` hypotheses from one base class.",
    claims=(
        Claim("tau(m) <= (G + (j - 1)/2)^j/factorial(j)"),
        Claim("d = 2*j + 1", case="half-planes"),
        Claim("d >= j*n", "n >= 2", case="halfspaces"),
    ),
    notation={"j": ("hypotheses that are combined", POSITIVE_COUNT), "G": _BASE_GROWTH},
    remarks=(
        "There are `binomial(G + j - 1, j)` multisets of labellings, which the AM-GM inequality bounds.",
        "Points that convex sets shatter are in convex position, and a half-plane cuts off one arc of them.",
        "Halfspaces shatter `n` points on the boundary of each of `j` disjoint caps of a sphere.",
    ),
    source="a direct count",
    references=(bibliography.MANUAL,),
)

voting_growth = Theorem(
    name="voting_growth",
    summary="The capacity of the sign of a weighted sum of `T` voters from one base class.",
    claims=(
        Claim("tau(m) <= (G + (T - 1)/2)^T/factorial(T)*Phi(T, m)", case="growth"),
        Claim("d <= T*(b + 1)*(3*ln(T*(b + 1)) + 2)", "T >= 3, b >= 3", case="dimension"),
    ),
    notation={
        "T": ("voters", POSITIVE_COUNT),
        "G": _BASE_GROWTH,
        "b": ("the VC dimension of the base class", COUNT),
    },
    assumes=("`T` and the base class are fixed, and the voters have one binary output.",),
    remarks=("The growth is that of junction_capacity, times that of halfspaces through the origin.",),
    source=f"{SHALEV_SHWARTZ}, Lemma 10.3, for the dimension",
    references=(bibliography.SHALEV_SHWARTZ_2014,),
)

natarajan = Theorem(
    name="natarajan",
    summary="The number of labellings of `m` points by a class of Natarajan dimension `d` with `L` labels. "
    "It bounds the number of patterns of mistakes too.",
    claims=(
        Claim("tau(m) <= (1 + q)^m*Bin(d, m, q/(1 + q))", case="exact sum"),
        Claim("tau(m) <= q^d*Phi(d, m)", case="by Sauer's sum"),
        Claim("tau(m) <= m^d*L^(2*d)", case="elementary"),
    ),
    defines={"q": "L*(L - 1)/2"},
    notation={
        "d": ("the Natarajan dimension", COUNT),
        "L": LABEL_COUNT,
        "q": ("pairs of labels, `L*(L - 1)/2`", POSITIVE_COUNT),
    },
    remarks=(
        "The exact sum is that of `binomial(m, i)*q^i` over `i <= d`. By induction on `m`: for each pair of "
        "labels, the labellings of the other points that extend with both have dimension at most `d - 1`.",
    ),
    source=f"{SHALEV_SHWARTZ}, Lemma 29.4; the sum is that of Ben-David et al.",
    references=(bibliography.SHALEV_SHWARTZ_2014, bibliography.BEN_DAVID_1995),
)

_SPLITS = "l^(T - 1)*binomial(m + T - 2, T - 1)"

tree_partitions = Theorem(
    name="tree_partitions",
    summary="The growth of decision trees with `T` leaves and `L` labels, whose nodes compare one of `l` "
    "real features with a threshold.",
    claims=(
        Claim(f"tau(m) <= binomial(2*T - 2, T - 1)/T*L^T*{_SPLITS}", case="any shape"),
        Claim(f"tau(m) <= (L*(L - 1))^(T/2)*{_SPLITS}", "T >= 2", case="a complete tree"),
    ),
    notation={"T": ("leaves", POSITIVE_COUNT), "L": LABEL_COUNT, "l": ("features", POSITIVE_COUNT)},
    remarks=(
        "A feature and a count `k` determine the points that go left. So a node has the labellings of its "
        "two subtrees, plus `l` times the product of their growths at `k` and `m - k`, for each `k < m`. "
        "Both claims follow by induction, with the Chu-Vandermonde identity.",
        "For the VC dimension of small trees with two labels, `decision_tree` uses the paper's sharper "
        "recursion on two-part partitions, which the manual's page on classes states.",
    ),
    source="after Leboeuf, LeBlanc and Marchand 2020, Theorem 9",
    references=(bibliography.LEBOEUF_2020,),
)
