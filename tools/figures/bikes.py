"""Make up the table that the pandas lesson reads: `python tools/figures/bikes.py`."""

import numpy as np
import pandas as pd
from drawing import REPOSITORY

DAYS = 120

rng = np.random.default_rng(17)
kind = rng.choice(3, DAYS, p=[0.4, 0.3, 0.3])
temperature = rng.normal(21, 4, DAYS).round(1)
# Rain brings wind and keeps customers away, but the wind has no effect: an experiment shows this.
wind = rng.normal(np.array([10, 15, 24])[kind], 3).round(1)
rentals = rng.normal(np.array([70, 35, -40])[kind] + 9 * temperature, 15).round().astype(int)
temperature[rng.choice(DAYS, 8, replace=False)] = np.nan
weather = np.array(["sun", "cloud", "rain"])[kind]
table = {
    "day": range(1, DAYS + 1),
    "weather": weather,
    "temperature": temperature,
    "wind": wind,
    "rentals": rentals,
}
pd.DataFrame(table).to_csv(REPOSITORY / "exercises/pandas_basics/bikes.csv", index=False)
