"""Write the two tables of made-up seedlings."""

from pathlib import Path

import numpy as np
import pandas as pd

COURSE = Path(__file__).parent


def seedlings(count, rng):
    water, light = rng.normal(300, 80, count).round(), rng.normal(8, 2, count).round(1)
    health = (water - 300) / 80 + (light - 8) + rng.normal(0, 0.6, count)
    return pd.DataFrame({"water_ml": water, "light_hours": light, "survived": (health > 0) * 1})


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    seedlings(120, rng).to_csv(COURSE / "exercises/seedlings/data/seedlings.csv", index=False)
    seedlings(100, rng).to_csv(COURSE / "solutions/seedlings/held_out.csv", index=False)
