"""Write the files for `make demo` from the handwritten digits that ship with scikit-learn.

The digits 7, 8 and 9 are kept out of train.csv, so the model should call them unknown.
The data is by Alpaydin and Kaynak (UCI, Optical Recognition of Handwritten Digits).
"""

import sys
from pathlib import Path

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)

digits = load_digits(as_frame=True).frame.astype(int).rename(columns={"target": "label"})
train, test = train_test_split(digits, test_size=0.4, stratify=digits["label"], random_state=0)
train[train["label"] < 7].to_csv(folder / "train.csv", index=False)
test.to_csv(folder / "test.csv", index=False)

# One of each digit, without its label but with a name that shows the right answer.
new = test.groupby("label").head(1).sort_values("label")
new.insert(0, "id", [f"a written {digit}" for digit in new.pop("label")])
new.to_csv(folder / "new.csv", index=False)

print(f"Wrote train.csv (digits 0 to 6), new.csv and test.csv (0 to 9) in {folder}.")
