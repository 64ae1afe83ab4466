"""Open work and decisions are stored in English, as agents are told them. A page speaks to the user instead."""

import re

from backstory.core.translation import tr
from backstory.web.markup import without_markdown


def open_item(stored: str) -> str:
    """An item of open work. Our own words around what was said are translated, and what was said is not."""
    text = without_markdown(stored)
    if failed := re.fullmatch(r"`(.+)` failed when last run\.", stored):
        return tr("Failed when last run: {text}", text=failed[1])
    if handed := re.fullmatch(r"Planned, and handed to session (\S+): (.*)", text):
        return tr("Planned, and handed to session {id}: {text}", id=handed[1], text=handed[2])
    lead, _, rest = text.partition(": ")
    retold = {
        "To do": tr("To do: {text}", text=rest),
        "Pending when compacted": tr("Pending when compacted: {text}", text=rest),
        "Planned, not begun": tr("Planned, not begun: {text}", text=rest),
        "Stopped in mid-work, after": tr("Stopped in mid-work, after: {text}", text=rest),
        "Stopped in mid-work on": tr("Stopped in mid-work on: {text}", text=rest),
        "Interrupted in mid-work, after": tr("Interrupted in mid-work, after: {text}", text=rest),
        "Interrupted in mid-work on": tr("Interrupted in mid-work on: {text}", text=rest),
        "The last request has no reply": tr("The last request has no reply: {text}", text=rest),
        "Waiting for the user's answer": tr("Waiting for your answer: {text}", text=rest),
        "Not committed, since the commit failed": tr("Not committed, since the commit failed: {text}", text=rest),
        "Not pushed, since the push failed": tr("Not pushed, since the push failed: {text}", text=rest),
    }
    return retold.get(lead, text)


def exchange(stored: str) -> tuple[str, str]:
    """A decision as what the agent had proposed or asked, if anything, and the words that settled it."""
    if idea := re.fullmatch(r"The user's idea (“.*”)", stored):
        return "", tr("Your idea {text}", text=without_markdown(idea[1]))
    proposal, _, answer = stored.rpartition(" The user: ")
    return without_markdown(proposal), without_markdown(answer)
