"""CSV that a spreadsheet opens without running any of it."""

import pandas as pd

FORMULA = r"^([=+\-@\t\r])"


def csv_text(frame: pd.DataFrame) -> str:
    """Full precision, with an apostrophe before text that would start a formula."""
    texts = {
        name: cells.astype("str").str.replace(FORMULA, r"'\1", regex=True).where(cells.notna())
        for name, cells in frame.items()
        if not pd.api.types.is_numeric_dtype(cells)
    }
    header = list(frame.columns.str.replace(FORMULA, r"'\1", regex=True))
    return pd.DataFrame(dict(frame.items()) | texts).to_csv(index=False, header=header, lineterminator="\n")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8, with the mark that Excel needs before it shows accents rightly."""
    text = csv_text(frame)
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")
