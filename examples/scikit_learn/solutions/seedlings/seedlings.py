import matplotlib.pyplot as plt
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

table = pd.read_csv("data/seedlings.csv")
features = ["water_ml", "light_hours"]

# BEGIN SOLUTION
survival_rate = table["survived"].mean()
means = table.groupby("survived")[features].mean()

figure, axes = plt.subplots()
axes.hist(table["light_hours"], bins=10)
axes.set(xlabel="hours of light", ylabel="seedlings")

model = make_pipeline(StandardScaler(), KNeighborsClassifier(5))
model.fit(table[features], table["survived"])
# END SOLUTION
