"""The Python snippets of a page of the manual."""

import re


def script_of(page):
    """The snippets in the Markdown text `page`, joined in order. It is empty if there are none."""
    return "\n\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
