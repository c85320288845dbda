import math

import pytest

import pacbounds as pb
from pacbounds.report.figure import create_figure, save_figure


def test_failed_save_keeps_existing_file(tmp_path, monkeypatch):
    def write_partially(path, **options):
        path.write_bytes(b"partial")
        raise OSError(28, "No space left on device")

    path = tmp_path / "figure.png"
    path.write_bytes(b"earlier figure")
    figure, _ = create_figure("x", "y")
    monkeypatch.setattr(figure, "savefig", write_partially)
    with pytest.raises(pb.InputError, match="No space left"):
        save_figure(figure, path)
    assert path.read_bytes() == b"earlier figure" and list(tmp_path.iterdir()) == [path]


def test_ratio_reproduces_holden_figure_5_6():
    # Holden (1993), section 5.4: 32 W/eps ln(32/eps) for all W weights, over 32 l/eps ln(32 W/eps) for l.
    figure = pb.plot("holden_phi_net", "holden_sparse", ratio=True, l=range(20, 451, 430), W=500, eps=0.25)
    expected = [500 * math.log(128) / (l * math.log(128 * 500)) for l in (20, 450)]
    assert list(figure.axes[0].lines[0].get_ydata()) == pytest.approx(expected, rel=1e-4)
