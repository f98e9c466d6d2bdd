import pandas as pd

from shiftod import DOD


def test_reasons_name_columns_and_strings():
    frame = pd.DataFrame({"size": [1, 1.1, 0.9, 1], "price": [230, 232, 231, 2400.5]})
    detector = DOD(3, 1).fit(frame)
    assert detector.explain()[3] == detector.explain(frame[3:])[0] == "price 2400.5, similar rows 231.0"
    assert DOD(2, 1, "levenshtein").fit(["oslo"] * 3 + ["olso"]).explain()[2:] == ["", 'moved to "oslo"']
