"""English and Chinese. The English wording is the key to `zh.toml`, and with an error's code to `errors-zh.po`."""

import re
import tomllib
from datetime import date, datetime
from functools import cache
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po
from starlette.requests import Request

from backstory.core.errors import BackstoryError
from backstory.core.times import ago

_BLANK = re.compile(r"\\\{(\w+)\\\}")  # as re.escape leaves it
_LONGEST_REPORT, _MOST_SENTENCES = 1000, 8


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        tables = tomllib.loads(Path(__file__).with_name("zh.toml").read_text("utf-8")) if code == "zh" else {}
        self.wording: dict[str, str] = tables.get("pages", {})
        self.reports: dict[str, str] = tables.get("reports", {})
        self.errors = Catalog()
        if code == "zh":
            with Path(__file__).with_name("errors-zh.po").open("rb") as file:
                self.errors = read_po(file, abort_invalid=True)
        self._patterns: list[tuple[re.Pattern[str], str]] = [
            (re.compile(_BLANK.sub(r"(?P<\1>.+?)", re.escape(english)).replace(r"\(s\)", "s?")), translated)
            for english, translated in self.reports.items()
            if "{" in english
        ]

    def __call__(self, english: str, /, **blanks: object) -> str:
        """`one|many` is chosen by the blank called `n`."""
        one, _, many = self.wording.get(english, english).partition("|")
        if not blanks:
            return one
        shown = {name: f"{given:,}" if type(given) is int else given for name, given in blanks.items()}
        return (many if many and blanks["n"] != 1 else one).format(**shown)

    def error(self, error: BackstoryError) -> list[str]:
        """Its message and its remedy, by its code. One that the catalogue lacks is translated as a report."""
        said = []
        for template, english in zip(error.templates, (error.message, error.remedy), strict=True):
            entry = self.errors.get(template, context=error.code)
            said.append(str(entry.string).format(**error.parameters) if entry else self.reported(english))
        return said

    def reported(self, english: str) -> str:
        """Words that the rest of Backstory wrote, such as a finding. A sentence that fits no pattern stays English."""
        if not self.reports or len(english) > _LONGEST_REPORT:
            return english
        sentences, said = re.split(r"(?<=\.)\s+", english, maxsplit=_MOST_SENTENCES), ""
        while sentences:
            starts = ((count, self._whole(" ".join(sentences[:count]))) for count in range(1, len(sentences) + 1))
            count, words = next((start for start in starts if start[1]), (1, f"{sentences[0]} "))
            sentences, said = sentences[count:], said + words
        return said.rstrip()

    def _whole(self, english: str) -> str:
        if english in self.reports:
            return self.reports[english]
        for pattern, translated in self._patterns:
            if found := pattern.fullmatch(english):
                blanks = found.groupdict().items()  # one called `why` is a report itself
                return translated.format_map(
                    {name: self.reported(text) if name == "why" else text for name, text in blanks}
                )
        return ""

    def name(self, given: str) -> str:
        """A title or a project's name is the user's own text, unless it is one of our words for having none."""
        return self.reports.get(given, given) if given == "global" or given.startswith("(") else given

    def card_types(self) -> dict[str, str]:
        return {"semantic": self("Fact"), "episodic": self("Event"), "procedural": self("How-to")}

    def ago(self, moment: datetime | None) -> str:
        return self.reported(ago(moment))

    def day(self, day: date) -> str:
        return f"{day.month}月{day.day}日" if self.code == "zh" else f"{day.day} {day:%b}"

    def month(self, day: date) -> str:
        return f"{day.month}月" if self.code == "zh" else f"{day:%b}"

    def weekday(self, day: date) -> str:
        return f"周{'一二三四五六日'[day.weekday()]}" if self.code == "zh" else f"{day:%a}"

    def date(self, day: date) -> str:
        if self.code == "zh":
            return f"{day.year}年{self.day(day)} {self.weekday(day)}"
        return f"{self.weekday(day)} {self.day(day)} {day.year}"

    def duration(self, minutes: float) -> str:
        if minutes < 90:
            return self("{n} min", n=max(1, round(minutes)))
        return self("{n} h", n=f"{minutes / 60:,.1f}")

    def compact(self, count: float | None) -> str:
        """Chinese counts in tens of thousands."""
        units = ((1e8, "亿"), (1e4, "万")) if self.code == "zh" else ((1e9, "B"), (1e6, "M"), (1e3, "k"))
        if count is None:
            return "–"
        return next((f"{count / size:.1f}{unit}" for size, unit in units if count >= size), f"{count:,.0f}")


language = cache(Language)


def language_of(request: Request) -> Language:
    """The one chosen in the app, else the browser's first."""
    wanted = request.cookies.get("backstory-language") or request.headers.get("accept-language", "")
    return language("zh" if wanted.lower().startswith("zh") else "en")
