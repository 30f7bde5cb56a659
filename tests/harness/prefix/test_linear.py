import pytest
import torch

from tom_tasks.harness.prefix.linear import MOST_ROWS, WeightsFirst


@pytest.mark.parametrize(
    "shape", [(6,), (1, 0, 6), (1, 5, 6), (2, 3, 6), (1, 16, 6), (3, 7, 6), (MOST_ROWS + 1, 6)]
)
@pytest.mark.parametrize("bias", [True, False])
def test_same_result_and_layout_as_torch(shape, bias):
    layer, inputs = torch.nn.Linear(6, 4, bias=bias), torch.randn(shape)
    with WeightsFirst():
        found = layer(inputs)
    torch.testing.assert_close(found, layer(inputs))
    assert found.is_contiguous()
