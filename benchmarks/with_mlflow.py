"""Save a CatBoost model for `mlflow models serve`. It takes a table, its target and a folder."""

import sys

import catboost
import mlflow
import pandas as pd

table, target, destination = sys.argv[1:]
inputs = pd.read_csv(table).dropna()
truth = inputs.pop(target)
categories = list(inputs.select_dtypes(exclude="number"))
model = catboost.CatBoostRegressor(cat_features=categories, verbose=0, allow_writing_files=False)
model.fit(inputs, truth)
signature = mlflow.models.infer_signature(inputs, model.predict(inputs))
mlflow.catboost.save_model(model, destination, signature=signature, pip_requirements=[])
print(f"MLflow {mlflow.__version__} with CatBoost {catboost.__version__}")
