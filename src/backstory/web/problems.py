"""An error as a page words it."""

from backstory.core.errors import BackstoryError
from backstory.core.redaction import redact
from backstory.web.language import Language


def worded(say: Language, error: BackstoryError) -> tuple[str, str]:
    """Its message and its remedy, masked and translated."""
    message, remedy = map(redact, say.error(error))
    return message, _remedies(say).get(error.code, remedy)


def _remedies(say: Language) -> dict[str, str]:
    """By code, for the errors whose own remedy names an option or a command where a page has a control."""
    choose_category = say("Choose a category, or type one of your own.")
    return {
        "bad_category": choose_category,
        "card_changed": say("Copy your text, then reload the page."),
        "git_not_clean": say("Commit first, or tick “Even with uncommitted changes”."),
        "near_duplicate": say("Edit that card, or tick the box to keep both."),
        "needs_category": choose_category,
    }
