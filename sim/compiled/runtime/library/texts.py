"""Functions that only make text, or take it apart. Python runs them. None is imported for this."""

import os
import re
import sys

from sim.compiled.runtime.primitives import runs_in_python


def register() -> None:
    for module, names in (("json", "dumps"), ("pprint", "pformat"), ("textwrap", "dedent fill indent shorten")):
        if module in sys.modules:
            runs_in_python(lambda: "", *(getattr(sys.modules[module], name) for name in names.split()))


runs_in_python(lambda: "", re.sub, re.escape, os.path.join, os.path.basename, oct, ascii, str.format_map)
runs_in_python(lambda: [""], re.split, re.findall)
