from pathlib import Path

import pandas as pd

from grader.checks import assert_accuracy, points


@points(3)
def test_new_seedlings(student):
    """The model is right for at least 85 % of new seedlings."""
    table = pd.read_csv(Path(__file__).parent / "held_out.csv")
    predicted = student.model.predict(table[["water_ml", "light_hours"]])
    assert_accuracy(predicted, table["survived"].to_numpy(), 0.85)
