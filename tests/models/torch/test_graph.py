"""PyTorch models: the counted weights, the unsupported operations, and soundness on random labels."""

import math

import pytest
import sympy

import pacbounds as pb
from pacbounds import classes
from pacbounds.formula.conversion import substitute_values


def assert_rounds(actual, *rounds):
    """Each round is (tests, weights, degree), substituted into Lemma 17 of Bartlett et al."""
    m = 10**7
    expected = sum(math.log(2) + w * math.log(2 * math.e * m * k * c / w) for k, w, c in rounds)
    assert compute_log_growth(actual, m) == pytest.approx(expected, rel=1e-9)


def compute_log_growth(actual, m):
    growth = actual.growth(m)
    return math.log(growth) if isinstance(growth, int) else float(sympy.log(growth))


def build_lenet(nn):
    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    )


def test_lenet(torch, nn, pdflatex):
    actual = pb.from_model(build_lenet(nn), torch.zeros(7, 1, 32, 32))
    weighted_layers = [layer for layer in actual.layers if layer.weights]
    assert [layer.weights for layer in weighted_layers] == [156, 2416, 48120, 10164, 850]
    assert [layer.units for layer in weighted_layers] == [4704, 1600, 120, 84, 10]
    assert [layer.units for layer in actual.layers if not layer.weights] == [1176, 400]
    assert actual.saved == 4704 * 26 - 156 + 1600 * 151 - 2416
    assert_rounds(
        actual,
        *((4704, 156, 1), (1176 * 6, 156, 1), (1600, 2572, 2), (400 * 6, 2572, 2)),
        *((120, 50692, 3), (84, 60856, 4), (9, 61706, 5)),
    )
    assert actual.vc.upper < actual.unshared.vc.upper
    assert all(figure in str(actual) for figure in ("48,120", "61,706", "by position", "361,332"))
    pdflatex(actual.latex(standalone=True))


def test_shared_matrix_counts_once(torch, nn, make_module):
    first_layer, second = nn.Linear(8, 8, bias=False), nn.Linear(8, 8, bias=False)
    second.load_state_dict(first_layer.state_dict())
    assert pb.from_model(nn.Sequential(first_layer, nn.ReLU(), second)).weights == 128
    second.weight = first_layer.weight
    transposed_model = make_module(lambda self, x: self.a(x).relu() @ self.a.weight.t(), a=first_layer)
    for tied_model in (
        nn.Sequential(first_layer, nn.ReLU(), second),
        nn.Sequential(first_layer, nn.ReLU(), first_layer),
        transposed_model,
    ):
        actual = pb.from_model(tied_model, torch.zeros(8))
        assert (actual.weights, actual.saved) == (64, 64)
        assert_rounds(actual, (8, 64, 1), (7, 64, 2))


@pytest.mark.parametrize("output_stage", ["Identity", "Sigmoid", "Tanh"])
def test_fully_connected_network_is_relu_net(nn, output_stage):
    layers = nn.Linear(30, 16), nn.ReLU(inplace=True), nn.Dropout(), nn.Linear(16, 8), nn.ReLU()
    model = nn.Sequential(*layers, nn.Linear(8, 1), getattr(nn, output_stage)()).eval()
    assert pb.from_model(model).vc == classes.relu_net([30, 16, 8, 1]).vc


def test_linear_network_is_halfspace(nn):
    assert pb.from_model(nn.Linear(30, 1)).vc == (31, 31)
    assert pb.from_model(nn.Sequential(nn.Linear(3, 50), nn.Linear(50, 2))).vc.upper == 4


def test_analysis_follows_graph_and_not_module_tree(torch, nn, make_module):
    parts = {"a": nn.Linear(3, 3), "unused": nn.Linear(9, 9), "idle": nn.GELU(), "b": nn.Linear(3, 4)}
    residual = make_module(lambda self, x: self.b(x + torch.relu(self.a(x))).log_softmax(1), **parts)
    assert_rounds(pb.from_model(residual, torch.zeros(3)), (3, 12, 1), (3, 28, 2))
    gated_model = make_module(lambda self, x: self.b(self.a(x).relu() * self.a(x).abs()).argmax(-1), **parts)
    assert_rounds(pb.from_model(gated_model, torch.zeros(3)), (6, 12, 1), (3, 28, 3))
    sign_model = make_module(lambda self, x: self.b(self.a(x).sign()), **parts)
    assert_rounds(pb.from_model(sign_model, torch.zeros(3)), (6, 12, 1), (3, 16, 1))


def test_inplace_operation_updates_every_view(torch, nn, make_module):
    def forward(self, x):
        activations = x.clone()
        activations.view(3).add_(self.a(x)[0]).relu_()
        return self.b(activations)

    actual = pb.from_model(make_module(forward, a=nn.Linear(3, 3), b=nn.Linear(3, 1)), torch.zeros(3))
    assert_rounds(actual, (3, 12, 1), (1, 16, 2))


@pytest.mark.parametrize("affine", [True, False])
def test_batch_norm_is_affine(nn, affine):
    model = nn.Sequential(nn.Linear(3, 5), nn.BatchNorm1d(5, affine=affine), nn.ReLU(), nn.Linear(5, 1))
    with pytest.raises(pb.UnsupportedModelError, match=r"model\.eval\(\)"):
        pb.from_model(model)
    assert_rounds(pb.from_model(model.eval()), (5, 30, 2), (1, 36, 3))


def test_buffers_constants_and_scalars_are_counted(torch, nn, make_module):
    def forward(self, x):
        return self.last((((x - self.mean) / self.spread) @ self.matrix - 0.37).relu())

    model = make_module(forward, last=nn.Linear(2, 1).requires_grad_(False), matrix=torch.ones(5, 2))
    model.register_buffer("mean", torch.zeros(5))
    model.register_buffer("spread", torch.ones(5), persistent=False)
    assert_rounds(pb.from_model(model, torch.zeros(5)), (2, 21, 3), (1, 24, 4))
    assert_rounds(pb.from_model(model, torch.zeros(5), fixed=["mean", "spread"]), (2, 11, 1), (1, 14, 2))


def test_tensor_created_in_forward_is_counted(torch, nn, make_module):
    model = make_module(lambda self, x: self.a((x - torch.tensor([1.0, 2, 3])).relu()), a=nn.Linear(3, 1))
    assert_rounds(pb.from_model(model, torch.zeros(3)), (3, 3, 1), (1, 7, 2))


def test_sign_tests_match_closed_form():
    rounds = classes.to_class("sign_tests([16, 8, 1], [496, 632, 641], [1, 2, 3])")
    assert rounds.growth(5000) == classes.relu_net([30, 16, 8, 1]).growth(5000)
    merged_log_growth = float(sympy.log(substitute_values(rounds.elementary.formula, {"m": 5000})).evalf())
    assert (
        compute_log_growth(rounds, 5000)
        <= merged_log_growth
        == pytest.approx(math.log(8) + 1769 * math.log(2 * math.e * 5000 * 35 / 1769))
    )
    with pytest.raises(pb.InputError, match="one entry each"):
        classes.sign_tests([1, 2], [3], [1])


def test_scalar_signs_count_as_weights(torch, make_module):
    X = torch.randn(12, 40)
    signs = [1 if value > 0 else -1 for value in X[0]]
    model = make_module(lambda self, x: sum(sign * x[:, j] for j, sign in enumerate(signs)))
    assert pb.from_model(model, X).vc.upper >= 40


def test_fixed_submodule_may_use_any_operation(torch, nn):
    body = nn.Sequential(nn.Linear(50, 9), nn.LayerNorm(9), nn.GELU(), nn.BatchNorm1d(9))
    model = nn.Sequential(body, nn.Linear(9, 1)).eval()
    assert pb.from_model(model, fixed="0").vc.upper == 10
    with pytest.raises(pb.UnsupportedModelError, match="layer_norm"):
        pb.from_model(nn.Sequential(nn.Linear(2, 50), model).eval(), fixed="1.0")
    with pytest.raises(pb.InputError, match="not a part"):
        pb.from_model(model, fixed="body")


UNSUPPORTED = {
    "gelu": lambda self, x: self.smooth(self.a(x)),
    "sin": lambda self, x: self.a(x).sin(),
    "sigmoid": lambda self, x: self.a(self.a(x).sigmoid()),
    "softmax": lambda self, x: self.a(x).softmax(0),
    "div": lambda self, x: x / self.a(x),
    "pow": lambda self, x: self.a(x) ** 0.5,
    "lstm": lambda self, x: self.memory(x)[0],
    "floor": lambda self, x: self.a(x).floor(),
    "int64": lambda self, x: self.a(x).long().float(),
    "index": lambda self, x: self.a(x)[:, [0, 2]],
    "dropout": lambda self, x: self.drop.train()(self.a(x)),
    "stored tensor": lambda self, x: x + self.a.bias.detach().add_(1),
    "cannot trace": lambda self, x: x if self.a(x).sum() > 0 else -x,
    "one tensor": lambda self, x: (x, self.a(x)),
    "one score for each class": lambda self, x: self.a(x).t() @ x,
}


@pytest.mark.parametrize("message", UNSUPPORTED)
def test_unsupported_operations(torch, nn, make_module, message):
    with pytest.raises(pb.UnsupportedModelError, match=f"{message}.*test set"):
        pb.from_model(
            make_module(
                UNSUPPORTED[message],
                a=nn.Linear(3, 3),
                smooth=nn.GELU(),
                memory=nn.LSTM(3, 3),
                drop=nn.Dropout(),
            ),
            torch.zeros(2, 3),
        )


@pytest.mark.parametrize("layer", ["BatchNorm2d(2)", "Dropout()"])
def test_layer_in_training_mode_error_names_eval(torch, nn, layer):
    model = nn.Sequential(nn.Conv2d(1, 2, 3), eval(layer, vars(nn)), nn.Flatten(), nn.Linear(8, 2))
    X = torch.randn(10, 1, 4, 4)
    with pytest.raises(pb.UnsupportedModelError, match=r"layer 1.*model\.eval\(\)"):
        pb.from_model(model, X)
    with pytest.raises(pb.UnsupportedModelError, match=r"model\.eval\(\)"):
        pb.certify(model, train=(X, [0, 1] * 5), delta=0.05)


def test_batch_norm_without_running_statistics_is_unsupported(nn):
    with pytest.raises(pb.UnsupportedModelError, match="track_running_stats"):
        pb.from_model(nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2, track_running_stats=False)).eval())


@pytest.mark.parametrize(
    ("unit", "scalar_count"),
    [
        ("LeakyReLU()", 0),
        ("ReLU6()", 0),
        ("LeakyReLU(0.37)", 1),
        ("Threshold(0.2, 0.3)", 2),
        ("Hardtanh(-2, 3)", 2),
    ],
)
def test_custom_activation_parameters_count_as_weights(nn, unit, scalar_count):
    model = nn.Sequential(nn.Linear(3, 2), eval(unit, vars(nn)), nn.Linear(2, 1))
    assert pb.from_model(model).weights == 11 + scalar_count
    assert pb.from_model(model, fixed="1").weights == 11


@pytest.mark.parametrize(
    "select", [lambda x, j: x[:, j : j + 1], lambda x, j: x.split(1, 1)[j], lambda x, j: x[:, j, None]]
)
def test_slice_positions_get_union_bound(torch, nn, make_module, select):
    model = make_module(
        lambda self, x: self.a(torch.cat([select(x, 7), select(x, 21)], 1)), a=nn.Linear(2, 1)
    )
    assert pb.from_model(model, torch.zeros(1, 30)).union_bound_factor == 30**2


def test_convolution_requires_example(nn):
    with pytest.raises(pb.InputError, match="example="):
        pb.from_model(build_lenet(nn))


UNITS = [
    *("ReLU()", "ReLU6()", "LeakyReLU()", "PReLU()", "Hardtanh()", "Hardsigmoid()", "Hardswish()"),
    *("Hardshrink()", "Softshrink()", "Threshold(0, -1)", "Dropout()", "BatchNorm2d(2)", "MaxPool2d(2)"),
    *("AvgPool2d(2)", "AdaptiveAvgPool2d(3)", "AdaptiveMaxPool2d(3)", "ZeroPad2d(1)", "ReflectionPad2d(1)"),
    *("Upsample(scale_factor=2)", "ConvTranspose2d(2, 2, 2)", "Conv2d(2, 2, 3, groups=2, padding='same')"),
]


def assert_random_labels_are_not_certified(torch, model, X, labels=2):
    y = torch.arange(len(X)) % labels
    optimizer = torch.optim.Adam(model.parameters(), 0.03)
    model.train()
    for _ in range(40):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(X), y).backward()
        optimizer.step()
    actual = pb.certify(model.eval(), train=(X, y), delta=0.05)
    assert actual.mistakes < len(X) * (1 - 1 / labels)
    assert actual.value >= 1 - 1 / labels


@pytest.mark.parametrize("unit", UNITS)
def test_no_unit_is_certified_on_random_labels(torch, nn, unit):
    X = torch.randn(40, 1, 6, 6)
    body = nn.Sequential(nn.Conv2d(1, 2, 1), eval(unit, vars(nn)), nn.Flatten())
    assert_random_labels_are_not_certified(torch, nn.Sequential(body, nn.Linear(body(X).shape[1], 2)), X)


FUNCTIONS = {
    "residual": lambda self, x: self.b(x + self.a(x).relu()),
    "product": lambda self, x: self.b(self.a(x) * self.a(x).square()),
    "clamp": lambda self, x: self.b(self.a(x).clamp(-1, 1) - x.maximum(self.a(x))),
    "where": lambda self, x: self.b(self.a(x).where(self.a(x) > 0, x)),
    "maxout": lambda self, x: self.a(x).view(-1, 3, 4).amax(2) + self.a(x).view(-1, 3, 4).max(2).values,
    "weights": lambda self, x: self.b(self.a(x) / self.a.bias.exp() + 1 - x),
    "addmm": lambda self, x: self.b.bias.addmm(self.a(x).relu(), self.b.weight.T),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_function_is_certified_on_random_labels(torch, nn, make_module, name):
    model = make_module(FUNCTIONS[name], a=nn.Linear(12, 12), b=nn.Linear(12, 3))
    assert_random_labels_are_not_certified(torch, model, torch.randn(45, 12), labels=3)


def test_embedding_is_not_certified_on_random_labels(torch, nn):
    model = nn.Sequential(nn.Embedding(200, 2), nn.Flatten())
    assert_random_labels_are_not_certified(torch, model, torch.arange(200)[:, None])


def test_lookup_table_in_buffer_is_not_certified(torch, make_module):
    X, y = torch.eye(200), torch.randint(2, (200,))
    model = make_module(lambda self, x: x @ self.memory)
    model.register_buffer("memory", 2.0 * y - 1)
    actual = pb.certify(model, train=(X, y), delta=0.05)
    assert (actual.mistakes, actual.value) == (0, 1)


@pytest.mark.parametrize("state", ["training", "grad", "exporting", "alone"])
def test_lookup_table_hidden_from_tracing(torch, make_module, state):
    X, y = torch.eye(300), torch.randint(2, (300,))

    def forward(self, x):
        branch_conditions = {
            "training": self.training,
            "grad": torch.is_grad_enabled(),
            "exporting": torch.compiler.is_exporting(),
            "alone": len(x) == 1,
        }
        return 1e-6 * (x[:, :1] if branch_conditions[state] else x @ self.memory)

    model = make_module(forward, memory=2.0 * y - 1).train(state == "training")
    if state in ("training", "grad"):
        assert pb.from_model(model, X).vc.upper >= 300
        assert pb.certify(model, train=(X, y), delta=0.05).value == 1
    else:
        with pytest.raises(pb.InputError, match="traced graph"):
            pb.certify(model, train=(X, y), delta=0.05)


OUTPUT_STAGES = {
    "a column": lambda z: z.sigmoid()[:, 0],
    "a cast": lambda z: z.sigmoid().double(),
    "a threshold": lambda z: (z.sigmoid() > 0.5).long(),
    "rounding": lambda z: z.sigmoid().round(),
    "one of a softmax": lambda z: (z * z.new_tensor([-1, 1])).softmax(1)[:, 1],
    "back from logarithms": lambda z: (z * z.new_tensor([-1, 1])).log_softmax(1).exp(),
}


@pytest.mark.parametrize("name", OUTPUT_STAGES)
def test_common_output_stages_preserve_sign_of_logit(torch, nn, make_module, name):
    X, line = torch.randn(50, 3), nn.Linear(3, 1)
    model, data = make_module(lambda self, x: OUTPUT_STAGES[name](self.a(x)), a=line), (X, line(X)[:, 0] > 0)
    assert pb.from_model(model, X).vc.upper == 4
    assert pb.certify(model, train=data, delta=0.05).mistakes == 0


def test_tuned_threshold_counts_as_weight(torch, nn, make_module):
    model = make_module(lambda self, x: self.a(x).sigmoid() > 0.37, a=nn.Linear(3, 1, bias=False))
    actual = pb.from_model(model, torch.zeros(3))
    assert (actual.weights, actual.vc.upper) == (4, 4)


def test_equivalent_linear_models(torch, nn, make_module):
    for forward in (
        lambda self, x: self.a(x.tanh()),
        lambda self, x: self.a(torch.no_grad()(x.abs)().log1p()),
        lambda self, x: torch.einsum("bi,oi->bo", x, self.a.weight) + self.a.bias,
    ):
        assert pb.from_model(make_module(forward, a=nn.Linear(3, 1)), torch.zeros(3)).vc.upper == 4


def test_sums_of_booleans_are_not_linear(torch, nn, make_module):
    """The four inputs and the "or"s of their six pairs are independent, so 11 points are shattered."""
    model = make_module(
        lambda self, x: self.a((x[:, None] + x[..., None]).flatten(1).float()), a=nn.Linear(16, 1)
    )
    assert pb.from_model(model, torch.zeros(1, 4, dtype=torch.bool)).vc.upper >= 11


def test_tensor_passed_to_fixed_submodule_is_counted(torch, nn, make_module):
    class Scores(nn.Module):
        def __init__(self):
            super().__init__()
            self.shift = torch.ones(4)

        def forward(self, x, weights):
            return ((x - self.shift) / torch.tensor([1.0, 2, 3, 4])) @ weights

    model = make_module(
        lambda self, x: self.scores(x, self.kept[0]), scores=Scores(), kept=[torch.ones(4, 1)]
    )
    actual = pb.from_model(model, torch.zeros(1, 4), fixed="scores")
    assert actual.weights == 4
    assert actual.vc.upper >= 4
