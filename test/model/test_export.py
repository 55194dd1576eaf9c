import numpy as np
import onnxruntime
import pytest
import torch

from spovt_model import Partial
from spovt_model.__main__ import main
from spovt_model.export import INPUTS, Graph
from spovt_model.metrics import compare
from spovt_model.model_file import SHIPPED, load_model
from spovt_model.observation import stack


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "model.onnx"
    assert main(["export", "-o", str(path)]) == 0
    return onnxruntime.InferenceSession(path)


@pytest.mark.parametrize("kinds", [["car"], ["chair", "table", "lamp"]])
def test_onnx_matches_the_original_at_any_batch_size(session, completer, side_view, kinds):
    partials = [Partial(side_view(k)[0][:: 1 + 9 * i], k) for i, k in enumerate(kinds)]
    views, known = stack([completer.observe(p, 1, (0, 0, 1), (0, 0, 0)) for p in partials], 1024)
    shift = torch.full((len(kinds), 3), 0.3)
    with torch.no_grad():
        expected = [x.numpy() for x in Graph(load_model(SHIPPED))(views, known.size, shift)]
    feed = {name: x.numpy() for name, x in zip(INPUTS, (*views, known.size, shift), strict=True)}
    pose, centers, tangents, parts, confidence = session.run(None, feed)

    np.testing.assert_allclose(pose, expected[0], atol=1e-4)
    np.testing.assert_allclose(confidence, expected[4], atol=5e-3)
    # Near ties between neighbours may fall either way, and move a few surfels a little.
    assert np.median(abs(centers - expected[1])) < 2e-4
    assert np.median(abs(tangents - expected[2])) < 2e-4
    assert max(compare(a, b).cd_l1 for a, b in zip(centers, expected[1], strict=True)) < 1e-3
    assert (parts == expected[3]).mean() > 0.99
