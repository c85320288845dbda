"""The predictions of PyTorch modules: decision rules, modes and state."""

import numpy as np
import pandas as pd
import pytest

import pacbounds as pb


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (False, True)])
@pytest.mark.parametrize("output_stage", ["Identity", "Sigmoid", "LogSigmoid", "Tanh"])
def test_single_output_is_logit_or_probability(nn, output_stage, labels):
    line = nn.Linear(1, 1)
    nn.init.ones_(line.weight), nn.init.zeros_(line.bias)
    X = np.array([[-2], [-0.1], [0.1], [0.3], [5]])
    y = np.array(labels)[[0, 0, 1, 1, 0]]
    model = nn.Sequential(line, getattr(nn, output_stage)(), nn.Flatten(0))
    assert pb.certify(model, test=(X, y), delta=0.05).mistakes == 1


def test_certify_restores_model_state(torch, nn):
    model = nn.Sequential(nn.Linear(4, 5), nn.BatchNorm1d(5), nn.GELU(), nn.Dropout(), nn.Linear(5, 3))
    X, y = torch.randn(257, 4), torch.randint(3, (257,))
    actual = pb.certify(model, test=(X, y), delta=0.05)
    assert model.training
    assert model[1].num_batches_tracked == 0
    assert actual.mistakes == (model.eval()(X).argmax(1) != y).sum()
    with pytest.raises(pb.InputError, match="from 0 to 2, and y has '3'"):
        pb.certify(model, test=(X, y + 1), delta=0.05)
    with pytest.raises(pb.InputError, match="fails on a batch"):
        pb.certify(model, test=(X[:, :2], y), delta=0.05)


def test_batch_dependent_output_raises(torch, make_module):
    data = torch.randn(20, 2), torch.randint(2, (20,))
    for argument in "test", "train":
        with pytest.raises(pb.InputError, match="rest of its batch"):
            pb.certify(make_module(lambda self, x: x - x.mean(0)), delta=0.05, **{argument: data})


def test_threshold_depends_on_origin_of_output(torch, nn, make_module):
    X = torch.randn(50, 1)
    data = X, X[:, 0] > 0
    for forward in lambda self, x: (x * 1, x.sigmoid())[0], lambda self, x: nn.functional.hardsigmoid(x):
        assert pb.certify(make_module(forward), test=data, delta=0.05).mistakes == 0
    with pytest.raises(pb.InputError, match="probability or a logit"):
        pb.certify(make_module(lambda self, x: 1 - (-x).sigmoid()), test=data, delta=0.05)


def test_examples_as_scalars_and_as_lists_of_tensors(torch, nn, make_module):
    X, line = torch.randn(30), nn.Linear(1, 1)
    y = (line(X[:, None])[:, 0] > 0).bfloat16()
    model = make_module(lambda self, x: self.a(x[:, None]), a=line)
    expected = pb.risk(pb.classes.growth("2*m"), samples=30, mistakes=0, delta=0.05).value
    for data in (X, y), (list(X), list(y)):
        assert pb.certify(model, train=data, delta=0.05).value == expected


@pytest.mark.parametrize(
    "output_stage",
    [
        lambda z: 1 / (1 + (-z).exp()),
        lambda z: (z.tanh() + 1) / 2,
        lambda z: z.sigmoid().log(),
        lambda z: (z.erf() + 1) / 2,
    ],
)
def test_explicit_probability_formula_requires_threshold(torch, make_module, output_stage):
    X = torch.randn(50, 1)
    with pytest.raises(pb.InputError, match="probability or a logit"):
        pb.certify(make_module(lambda self, x: output_stage(x)), test=(X, X > 0), delta=0.05)


def test_tanh_output_may_be_all_positive(torch, nn):
    assert pb.certify(nn.Tanh(), test=(torch.tensor([[0.2], [0.7]]), [1, 0]), delta=0.05).mistakes == 1


def test_attributes_assigned_in_forward_are_removed(torch, nn, make_module):
    def forward(self, x):
        if not hasattr(self, "offset"):
            self.offset = x.new_zeros(1)
        return self.a(x) + self.offset

    X, line = torch.randn(20, 3), nn.Linear(3, 1)
    model = make_module(forward, a=line)
    pb.from_model(model, X)
    assert not hasattr(model, "offset")
    assert pb.certify(model, train=(X, line(X) > 0), delta=0.05).mistakes == 0
    assert not hasattr(model, "offset")


def test_data_frame_with_dummy_and_nullable_columns(torch, nn):
    frame = pd.get_dummies(pd.DataFrame({"age": [0.5, 1.5, 2.5], "town": ["a", "b", "a"]}))
    line = nn.Linear(3, 1, bias=False)
    line.weight.data = torch.tensor([[1.0, -1, -2]])
    for X in frame, frame.convert_dtypes():
        assert pb.certify(line, train=(X, [0, 1, 1]), delta=0.05).mistakes == 1
    with pytest.raises(pb.InputError, match="NaN"):
        pb.certify(line, test=(frame.astype(int).astype("Int64").shift(), [0, 1, 1]), delta=0.05)


def test_integer_tensor_is_not_cast(torch, nn, make_module):
    model = make_module(lambda self, x: self.scores[x], scores=nn.Parameter(torch.tensor([-1.0, 1, 1])))
    assert pb.certify(model, test=(torch.tensor([0, 1, 2]), [0, 1, 0]), delta=0.05).mistakes == 1


def test_inference_mode_does_not_change_threshold(torch, nn, make_module):
    with torch.inference_mode():
        X, line = torch.randn(50, 2), nn.Linear(2, 2, bias=False)
        line.weight.copy_(torch.eye(2))
        softmax = make_module(lambda self, x: self.line(x).softmax(1)[:, 1], line=line)
        log_sigmoid = make_module(lambda self, x: nn.functional.logsigmoid(x[:, 1] - x[:, 0]))
        for model in softmax, log_sigmoid:
            for argument in "test", "train":
                assert pb.certify(model, **{argument: (X, X[:, 1] > X[:, 0])}, delta=0.05).mistakes == 0


def test_sparse_tensor_raises(torch, nn):
    with pytest.raises(pb.InputError, match="to_dense"):
        pb.certify(nn.Linear(2, 2), test=(torch.eye(2).to_sparse(), [0, 1]), delta=0.05)


@pytest.fixture
def line_data(torch, nn):
    """The identity on one input, and 200 examples whose label is 1 above 0."""
    line = nn.Linear(1, 1)
    nn.init.ones_(line.weight), nn.init.zeros_(line.bias)
    X = torch.linspace(-8, 8, 200)[:, None]
    return line, X, (X[:, 0] > 0).long()


@pytest.mark.parametrize("argument", ["test", "train"])
@pytest.mark.parametrize("convert", [lambda X: X, lambda X: X.numpy()], ids=["tensor", "array"])
def test_predict_method_is_used(nn, line_data, argument, convert):
    class Cautious(nn.Sequential):
        def predict(self, x):
            return (self(x)[:, 0] > 0.99).long()

    line, X, y = line_data
    model = Cautious(line, nn.Sigmoid())
    bound = pb.certify(model, delta=0.05, **{argument: (convert(X), y)})
    assert bound.mistakes == int(((X > 0) & (np.log(99) > X)).sum()) == 57
    assert "forward" not in vars(model)
    assert pb.from_model(model, X).weights == 3
    with pytest.raises(pb.InputError, match="no predict method"):
        pb.certify(model, test=(X, y), delta=0.05, threshold=0.5)


def test_layer_named_predict_is_not_a_method(make_module, line_data):
    line, X, y = line_data
    model = make_module(lambda self, x: self.predict(-x), predict=line)
    assert pb.certify(model, train=(X, y), delta=0.05).mistakes == 200


def test_predict_method_is_part_of_hypothesis_class(torch, nn):
    X, y = torch.eye(100), torch.randint(2, (100,))

    class Lookup(nn.Linear):
        def predict(self, x):
            return (x @ (y - 0.5) > 0).long()

    class Untraceable(nn.Linear):
        def predict(self, x):
            return y[[row.tolist().index(1) for row in x]]

    assert pb.from_model(Lookup(100, 1), X).vc.upper >= 100
    with pytest.raises(pb.UnsupportedModelError, match="predict method"):
        pb.certify(Untraceable(100, 1), train=(X, y), delta=0.05)


@pytest.mark.parametrize(
    "to_probability",
    [
        lambda z: z.sigmoid().expand(-1, 2) @ z.new_tensor([0.25, 0.75]),
        lambda z: (z / 8 + 0.5).clamp(0, 1),
        lambda z: z / 16 + 0.5,
    ],
)
def test_output_in_unit_interval_requires_threshold(make_module, line_data, to_probability):
    _, X, y = line_data
    model = make_module(lambda self, x: to_probability(x))
    with pytest.raises(pb.InputError, match="threshold="):
        pb.certify(model, test=(X, y), delta=0.05)
    assert pb.certify(model, test=(X, y), delta=0.05, threshold=0.5).mistakes == 0


def test_threshold_overrides_default_and_counts_as_weight(nn, line_data):
    line, X, y = line_data
    assert (
        pb.certify(nn.Sequential(line, nn.Sigmoid()), test=(X, y), delta=0.05, threshold=0.99).mistakes == 57
    )
    net = nn.Sequential(nn.Linear(1, 2), nn.ReLU(), nn.Linear(2, 1))
    net[0].weight.data[:], net[0].bias.data[:], net[2].weight.data[:], net[2].bias.data[:] = 1, 0, 1, 0
    bound = pb.certify(net, train=(X, y), delta=0.05, threshold=0.3)
    # The hidden layer has 4 weights. The output adds 3, and the threshold 1.
    expected = pb.risk("sign_tests([2, 1], [4, 8], [1, 2])", samples=200, mistakes=bound.mistakes, delta=0.05)
    assert bound.value == expected.value < 1
    with pytest.raises(pb.InputError, match="one floating-point output"):
        pb.certify(nn.Linear(1, 2), test=(X, y), delta=0.05, threshold=0.5)


@pytest.mark.parametrize("argument", ["test", "train"])
def test_overridden_train_is_called_and_undone(nn, line_data, argument):
    class Flipping(nn.Sequential):
        def train(self, mode=True):
            if mode != self.training:
                self[0].weight.data.neg_()
            return super().train(mode)

    line, X, y = line_data
    model = Flipping(line, nn.Identity().eval())
    assert pb.certify(model, delta=0.05, **{argument: (X, y)}).mistakes == 200
    assert [part.training for part in model.modules()] == [True, True, False]
    assert line.weight.item() == 1


def test_state_changed_by_forward_is_restored(torch, make_module, line_data):
    def forward(self, x):
        self.history.append(len(x))
        self.calls += 1
        self.line.bias.add_(1e-9)
        return self.line(x.mul_(2))

    line, X, y = line_data
    model, original_inputs = make_module(forward, line=line, history=[]), X.clone()
    model.register_buffer("calls", torch.zeros(1))
    assert pb.certify(model, test=(X, y), delta=0.05).mistakes == 0
    assert (model.history, model.calls.item(), line.bias.item()) == ([], 0, 0)
    assert X.equal(original_inputs)


def test_module_calibrated_on_first_batch_raises(make_module, line_data):
    def forward(self, x):
        if not hasattr(self, "mean"):
            self.mean = x.mean()
        return x - self.mean

    with pytest.raises(pb.InputError, match="depends on its state"):
        pb.certify(make_module(forward), test=line_data[1:], delta=0.05)


def test_exported_program(torch, line_data):
    line, X, y = line_data
    program = torch.export.export(line, (X,), dynamic_shapes=[{0: torch.export.Dim("batch")}])
    assert pb.from_model(program, X).vc.upper == 2
    for argument in "test", "train":
        assert pb.certify(program, delta=0.05, **{argument: (X, y)}).mistakes == 0
    with pytest.raises(pb.InputError, match="fails on a batch of shape"):
        pb.certify(torch.export.export(line, (X[:3],)), test=(X, y), delta=0.05)


def test_invalid_modules_raise_input_error(torch, nn, line_data):
    class Trainer(nn.Linear):
        def train(self, X, y):
            raise AssertionError

    for model, message in [
        (nn.LazyLinear(1), "uninitialized"),
        (Trainer(1, 1), r"eval\(\) failed"),
        (nn.ModuleList(), "NotImplementedError"),
        (torch.zeros(1), "expected a torch.nn.Module"),
    ]:
        with pytest.raises(pb.InputError, match=message):
            pb.certify(model, test=line_data[1:], delta=0.05)


def test_repeated_tensor_rows_raise(torch, line_data):
    line, X, y = line_data
    indices = torch.arange(200) // 2
    for inputs in X[indices], list(X[indices]):
        with pytest.raises(pb.InputError, match="100 of the 200 rows"):
            pb.certify(line, test=(inputs, y[indices]), delta=0.05)


@pytest.mark.parametrize(
    "compute_score",
    [lambda x: (x**2).mean(1), lambda x: -x.norm(dim=1), lambda x: x.sigmoid() @ x.new_tensor([2, 1])],
)
def test_distance_output_requires_threshold(torch, make_module, compute_score):
    X = torch.randn(50, 2)
    model, data = make_module(lambda self, x: compute_score(x)), (X, compute_score(X) > 0.5)
    with pytest.raises(pb.InputError, match="a distance or a logit"):
        pb.certify(model, test=data, delta=0.05)
    assert pb.certify(model, test=data, delta=0.05, threshold=0.5).mistakes == 0


@pytest.mark.parametrize("bias", [True, False])
def test_linear_output_of_one_sign_is_logit(torch, nn, bias):
    line = nn.Linear(1, 1, bias=bias)
    nn.init.ones_(line.weight)
    assert pb.certify(line, test=(torch.randn(20, 1) + 9, [1] * 20), delta=0.05).mistakes == 0


def test_predict_method_is_used_inside_wrapper(torch, nn, make_module):
    X, model = torch.randn(50, 1), make_module(lambda self, x: x.sigmoid(), unused=nn.Linear(1, 1))
    model.predict = lambda x: x[:, 0] > 1
    for wrapper in nn.DataParallel(model), torch.optim.swa_utils.AveragedModel(nn.DataParallel(model)):
        assert pb.certify(wrapper, test=(X, X[:, 0] > 1), delta=0.05).mistakes == 0


def test_output_offset_does_not_hide_batch_dependence_of_regressor(torch, make_module):
    X = torch.randn(50, 1)
    options = {"test": (X, X + 2000), "metric": "absolute_error", "clip": 3, "delta": 0.05}
    assert pb.certify(make_module(lambda self, x: x + 2000), **options).estimate == 0
    with pytest.raises(pb.InputError, match="rest of its batch"):
        pb.certify(make_module(lambda self, x: x - x.mean() + 2000), **options)
