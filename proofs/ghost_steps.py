"""The analytic steps in the proofs of the ghost-sample tails. The probabilistic steps stay on paper.

Each key names the tail and the step, as the manual's page on the tight bounds numbers them.
"""

from pacbounds.verify import Lemma

RATE_CONDITIONS = ["0 < r < 1", "0 < eta < 1 - r"]
# F(r, y) is the integral of ln((r + eta)*(1 + t)/(r + t)) over 0 <= t <= y.
F = "y*ln(r + eta) + (1 + y)*ln(1 + y) - (r + y)*ln(r + y) + r*ln(r)"
# The integral of f(t) = ln(eps*(m + t)/(k + t)) over one step from t.
STEP_INTEGRAL = (
    "ln(eps) + (m + t + 1)*ln(m + t + 1) - (m + t)*ln(m + t) - (k + t + 1)*ln(k + t + 1) + (k + t)*ln(k + t)"
)

LEMMAS = {
    "ghost_gap: each factor is below its tangent at t = eps*m": Lemma(
        "ln((k + t)/(m + t)) <= ln((k + s)/(m + s)) + (t - s)*(1/(k + s) - 1/(m + s))",
        ["0 <= k <= m", "m > 0", "s > 0", "t > 0"],
    ),
    "ghost_gap: the event bounds the moment": Lemma(
        "1 + eps <= R*(m + eps*m)/(k + eps*m)", ["k >= 0", "m > 0", "eps > 0", "R >= k/m + eps"]
    ),
    "ghost_hoeffding 1: the integral is a divergence": Lemma(
        f"{F.replace('y', '(eta/(1 - r - eta))')} == kl(r, r + eta)", RATE_CONDITIONS
    ),
    "ghost_hoeffding 1: Pinsker's inequality": Lemma("2*eta^2 <= kl(r, r + eta)", RATE_CONDITIONS),
    "ghost_hoeffding 3: the logarithmic mean exceeds the geometric": Lemma(
        "ln(1 + y/r)^2*r*(r + y) <= y^2", ["r > 0", "y > 0"]
    ),
    "ghost_hoeffding 4: the exponent": Lemma(
        "2*m*eps^2 - 4*eps <= 2*(m + 1)*(eps - 1/(m + 1))^2", ["m >= 1", "eps > 0"]
    ),
    "ghost_hoeffding 5: the ghost size": Lemma(
        "2*(eps*(m + 1) - 1)/(1 - eps + 1/(m + 1)) <= 2*eps*m/(1 - eps) - 2",
        ["m >= 1", "1/(m + 1) < eps < 1"],
    ),
    "ghost_hoeffding 5: the weighted means": Lemma(
        "exp((1 - w)*x + w*y) <= (1 - w)*exp(x) + w*exp(y)", "0 <= w <= 1"
    ),
    "ghost_hoeffding_simple": Lemma(
        "m*(1 + eps)/(1 - eps) <= 3*m and 4*eps <= 2", ["m >= 1", "0 < eps <= 1/2"]
    ),
    "ghost_chernoff: the trapezoid rule overestimates": Lemma(
        f"{STEP_INTEGRAL} <= (ln(eps*(m + t)/(k + t)) + ln(eps*(m + t + 1)/(k + t + 1)))/2",
        ["0 < k <= m", "t >= 0", "eps > 0"],
    ),
    "ghost_excess_split: the two terms are equal": Lemma(
        "A + (E - A)^2/(4*E) == (sqrt(E) - (E - A)/(2*sqrt(E)))^2", "0 <= A < E"
    ),
    "level_count: the eigenvalue": Lemma(
        "(x - 1)*(x - z) == z*t^2", ["z > 0", "t > 0", "x = (1 + z + sqrt((1 - z)^2 + 4*z*t^2))/2"]
    ),
    "regressor_growth: 5*W points are not shattered": Lemma("(e*10)^W < 2^(5*W)", "W >= 1"),
    "unseen_median: the mean is at least j": Lemma(
        "j <= D/2*(1 - eps/j)^m", ["j >= 1", "0 < eps < 1", "D > 2*j", "0 <= m <= (j/eps - 1)*ln(D/(2*j))"]
    ),
}
