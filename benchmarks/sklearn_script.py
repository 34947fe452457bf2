"""What a scikit-learn user would write in place of `patrec train` and `patrec predict`.

train DATA MODEL          tunes an RBF SVM on patrec's grid, and calibrates it
predict MODEL DATA OUT    writes each row's class and its probability
"""

import sys

import joblib
import pandas as pd


def train(data: str, out: str) -> None:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    table = pd.read_csv(data)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    grid = {
        "svc__C": [4.0**power for power in range(-1, 5)],
        "svc__gamma": [4.0**power / X.shape[1] for power in range(-3, 2)],
    }
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, n_jobs=-1).fit(X, y)
    joblib.dump(CalibratedClassifierCV(search.best_estimator_, ensemble=False).fit(X, y), out)
    print(f"Accuracy {search.best_score_:.1%}")


def predict(model_file: str, data: str, out: str) -> None:
    model = joblib.load(model_file)
    posteriors = model.predict_proba(pd.read_csv(data)[model.feature_names_in_])
    answers = {"best": model.classes_[posteriors.argmax(1)], "confidence": posteriors.max(1)}
    pd.DataFrame(answers).to_csv(out, index=False)


if __name__ == "__main__":
    {"train": train, "predict": predict}[sys.argv[1]](*sys.argv[2:])
