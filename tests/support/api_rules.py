"""What the model APIs require of a conversation. The scripted model accepts anything, so the tests ask here.

Anthropic's Messages, OpenAI's Responses and Chat Completions, and Gemini's generateContent agree on most of it: the
conversation opens and ends with the user, no text is blank, and each call is answered under its id. Signed reasoning
and the ids of stored responses can only come from the provider.
"""

from itertools import pairwise

_KEYS = ("messages", "input", "contents")
_ROLES = {"user": "user", "assistant": "assistant", "model": "assistant"}
_FROM_THE_PROVIDER = {"signature", "thoughtSignature", "encrypted_content", "reasoning_content", "reasoning_details"}
_CALLS = {"tool_calls", "tool_call_id", "tool_use_id", "call_id", "functionCall", "functionResponse"}
_TEXT_TYPES = {"user": "input_text", "assistant": "output_text"}  # of the Responses API


def conversation(body):
    """The role and text of each message, without the agent's own instructions and tool lists."""
    return [(_ROLES[item["role"]], "\n".join(_texts(item))) for item in _messages(body)]


def check_copy(body):
    """Check a request that holds a copied conversation and one new prompt. The copy may have only text."""
    roles = [role for role, _ in conversation(body)]
    assert roles[0] == roles[-1] == "user"
    assert ("assistant", "assistant") not in pairwise(roles)
    for item in _items(body):
        assert item.get("role") in (*_ROLES, "system", "developer"), item
    for item in _messages(body):
        assert _texts(item) and all(text.strip() for text in _texts(item)), item
        for part in (item, *_parts(item)):
            assert not (_FROM_THE_PROVIDER | _CALLS) & {key for key, held in part.items() if held}, part
        assert all("text" in part and not part.get("thought") for part in _parts(item)), item
        if "input" in body:
            assert {part["type"] for part in _parts(item)} == {_TEXT_TYPES[item["role"]]}
            # With `store` on, an id is looked up among the responses that the provider has kept.
            assert item["role"] == "user" or not (item.get("id") and body.get("store")), item
        if "contents" in body:
            assert item["role"] in ("user", "model")


def _items(body):
    return next(body[key] for key in _KEYS if key in body)


def _messages(body):
    return [item for item in _items(body) if item.get("role") in _ROLES]


def _parts(item):
    content = item.get("content") or item.get("parts") or []
    return [{"text": content}] if isinstance(content, str) else content


def _texts(item):
    return [part.get("text", "") for part in _parts(item)]
