"""The temperature that is fitted on dev."""

import numpy as np
import pytest

from afr.acoustic.cards import FrameTask
from afr.training.calibration import with_fitted_temperatures


def test_odds_that_were_squared_get_the_temperature_two():
    labels = np.array([[0, 0]] * 3 + [[1, 1]])  # odds of 3 to 1
    posteriors = [np.tile([0.9, 0.1], (4, 1)), np.tile([0.75, 0.25], (4, 1))]
    task = FrameTask(["a", "b"], [0, 1])
    fitted = with_fitted_temperatures({"too sure": task, "right": task}, [(posteriors, labels)])
    assert [own.temperature for own in fitted.values()] == pytest.approx([2, 1], rel=0.03)
