"""Month names in the common languages, from the Unicode locale data that Babel holds."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

ENGLISH = ["january", "february", "march", "april", "may", "june", "july", "august"]
ENGLISH += ["september", "october", "november", "december"]
LANGUAGES = "de de_AT fr es it pt nl sv da nb fi pl cs sk hu ro tr el ru uk id ca"
WORD = re.compile(r"[^\W\d_]{3,}")
# As in "3 de mayo de 2024" and "1er mai", and the word for "year" after Polish and Russian ones.
FILLERS = re.compile(r"\b(?:del?|r|\u0433|года|\u0440)\b\.?|(?<=\d)(?:er|o|º)\b")
EAST_ASIAN = re.compile(r"(\d+) ?[年년] ?(\d+) ?[月월](?: ?(\d+) ?[日일])?")
SHORTEST = 3  # letters of an abbreviation


def month_number(word: str) -> int | None:
    """From 1, for a month's name or its abbreviation."""
    word = _plain(word).rstrip(".")
    if len(word) < SHORTEST or not word.isalpha():
        return None
    english = (k for k, name in enumerate(ENGLISH, 1) if name.startswith(word))
    return next(english, None) or _months().get(word)


def in_english(date: str) -> str:
    """In lower case, with the month's English abbreviation and with no weekday before it."""
    date = EAST_ASIAN.sub(lambda found: "-".join(filter(None, found.groups())), date)
    date = " ".join(FILLERS.sub("", date.lower()).split())
    words = list(WORD.finditer(date))
    if not words or len(words) > 3 or not (month := month_number(words[-1][0])):
        return date
    before, after = date[: words[-1].start()], date[words[-1].end() :]
    before = re.sub(r"^\D+", "", before) if len(words) > 1 else before
    return f"{before}{ENGLISH[month - 1][:SHORTEST]}{after}"


def _plain(word: str) -> str:
    letters = unicodedata.normalize("NFD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def _months() -> dict[str, int]:
    """Every spelling that means one month in all the languages that have it."""
    from babel.dates import get_month_names

    meanings: dict[str, set[int]] = defaultdict(set, mrz={3}, maerz={3})  # Windows' German
    for language in LANGUAGES.split():
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                for month, name in get_month_names(width, context, language).items():
                    word = _plain(name).rstrip(".")
                    for spelling in (word, word[:SHORTEST], word[: SHORTEST + 1]):
                        meanings[spelling].add(month)
    return {word: months.pop() for word, months in meanings.items() if len(months) == 1}
