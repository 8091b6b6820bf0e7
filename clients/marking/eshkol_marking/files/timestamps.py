"""Read an export's dates, only to put one student's attempts in order."""

import re
from collections.abc import Collection
from datetime import datetime

from eshkol_common.text import flat_key
from eshkol_marking.files.cells import parse_number, tidy

_DAY_AND_MONTH = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-]\d{2}")


def readings(texts: Collection[str]) -> list[dict[str, float]]:
    """Each way of reading all these dates: two where 01/02 might be either, none if unreadable."""
    pairs = [match for text in texts if (match := _DAY_AND_MONTH.match(tidy(text)))]
    orders = [
        day_first
        for day_first in ((True, False) if pairs else (False,))
        if all(int(pair[2 if day_first else 1]) <= 12 for pair in pairs)
    ]
    try:
        return [{text: _days(text, day_first) for text in texts} for day_first in orders]
    except ValueError:
        return []


def _days(text: str, day_first: bool) -> float:
    """The date as a spreadsheet counts it, which is how some cells already hold it."""
    import dateparser  # slow to load, and most classes have one attempt each

    if (serial := parse_number(text)) is not None:
        return serial
    text = flat_key(text[:100]).replace('לפנה"צ', "AM")  # Google's, which dateparser lacks
    day_first = day_first and bool(_DAY_AND_MONTH.match(text))
    date = dateparser.parse(text, settings={"DATE_ORDER": "DMY" if day_first else "MDY"})
    if date is None:
        raise ValueError("not a date")
    return (date.replace(tzinfo=None) - datetime(1899, 12, 30)).total_seconds() / 86_400
