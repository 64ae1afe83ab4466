"""What a scripted model answers when it is asked to distil the fixing of `price.py`."""

ASKED = "Write down what this session established"
CLAIM = {
    "kind": "fix",
    "text": "total() added the quantity; it must multiply.",
    "quote": "AssertionError: total is wrong",
    "command": "python3 test_price.py",
}
LESSON = {"worth_keeping": True, "title": "Totals multiply", "tags": [], "files": ["price.py"], "claims": [CLAIM]}
