"""CatBoost at its defaults, on one thread, where it has the feature."""

import catboost
import pandas as pd

from benchmarks.features.timing import least_seconds
from benchmarks.harness import serve

QUIET = {"thread_count": 1, "verbose": False, "allow_writing_files": False, "random_seed": 0}
MOST_ROWS = 2000  # for a model that is only timed: it has 1,000 trees of depth 6 whatever the rows


def prepared(x):
    """With a gap in a text column as one more level; and the names of those columns."""
    text = list(x.select_dtypes(exclude="number"))
    return x.assign(**{name: x[name].fillna("").map(str).astype(object) for name in text}), text


def fitted(x, y, classes):
    x, text = prepared(x)
    kind = catboost.CatBoostClassifier if classes else catboost.CatBoostRegressor
    return kind(cat_features=text, **QUIET).fit(x, y)


def features(path, folder):
    """Seconds by the names of `catalogue.FEATURES`."""
    table = pd.read_csv(path)
    (x, text), y, file, made = prepared(table.iloc[:, :-1]), table.iloc[:, -1], folder / "m.cbm", []
    times = {
        "Fit": least_seconds(lambda: made.append(fitted(x, y, False))),
        "Fit two classes": least_seconds(lambda: fitted(x, y > y.median(), True)),
    }
    model, row = made[0], x[:1]
    calls = {
        "Save": lambda: model.save_model(file),
        "Load and describe": lambda: catboost.CatBoostRegressor().load_model(file),
        "Predict": lambda: model.predict(x, thread_count=1),
        "Predict one row": lambda: model.predict(row, thread_count=1),
        "Score": lambda: model.score(x, y),
        "Importance": lambda: model.get_feature_importance(
            catboost.Pool(x, y, text), "LossFunctionChange", thread_count=1
        ),
    }
    if not text:  # it exports no model with categories in these
        calls["Export ONNX"] = lambda: model.save_model(folder / "peer.onnx", "onnx")
        calls["Export Python"] = lambda: model.save_model(folder / "peer.py", "python")
    return times | {name: least_seconds(call) for name, call in calls.items()}


def prediction(path, training_rows, rows, classes, file):
    """Seconds for those rows of a table, for one row as a frame, and for one as a list."""
    table = pd.read_csv(path)
    x, y = table.iloc[:, :-1], table.iloc[:, -1]
    if not file.exists():
        some = pd.Series(training_rows).sample(frac=1, random_state=0)[:MOST_ROWS]
        fitted(x.iloc[some], y.iloc[some], classes).save_model(file)
    model = (catboost.CatBoostClassifier if classes else catboost.CatBoostRegressor)()
    model.load_model(file)
    predict = model.predict_proba if classes else model.predict
    many = prepared(x.iloc[rows])[0]
    frame, cells = many[:1].copy(), many.iloc[0].tolist()
    return (
        least_seconds(lambda: predict(many, thread_count=1)),
        least_seconds(lambda: predict(frame, thread_count=1), 30),
        least_seconds(lambda: predict(cells, thread_count=1), 30),
    )


if __name__ == "__main__":
    serve(f"catboost {catboost.__version__}", features, prediction)
