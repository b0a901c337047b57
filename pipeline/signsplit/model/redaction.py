"""Taking the secrets out of URLs, wherever they stand in a text that is stored or printed."""

import re

# After the user's name, a colon starts either a port or a password, which may hold / and @.
_PASSWORD = re.compile(r"(://[^/:@\s\[]*):(?!\d+(?:[/\s]|$))[^\s@]*@(?:[^/\s@]*@)*")
# A web address may have a token in place of a user.
_WEB_USER = re.compile(r"(https?://)[^/\s@]*@", re.IGNORECASE)
# Outside web addresses, a question mark is a glob's unless a parameter follows it.
_QUERY = re.compile(
    r"(https?://[^\s?]*|://[^\n'\"]*?(?=\?[\w.%-]+=))\?(?:[^\s'\"]|'\b)*[^\s'\".,:;)]",
    re.IGNORECASE,
)


def without_secrets(text: str) -> str:
    """The text without its URLs' passwords, and without their queries, which may sign them."""
    return _QUERY.sub(r"\1", _WEB_USER.sub(r"\1", _PASSWORD.sub(r"\1@", text)))
