import pytest


@pytest.fixture
def nn(torch):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    return torch.nn


@pytest.fixture
def make_module(nn):
    """A factory that builds a module from its forward function and its parts."""

    class Net(nn.Module):
        def __init__(self, function, **parts):
            super().__init__()
            self.function = function
            for name, part in parts.items():
                setattr(self, name, part)

        def forward(self, x):
            return self.function(self, x)

    return lambda function, **parts: Net(function, **parts).eval()
