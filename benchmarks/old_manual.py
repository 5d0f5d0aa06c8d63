"""Check that programs which follow an earlier manual still work: `python -m benchmarks.old_manual REVISION`.

It runs the snippets of each page at that git revision against the code in this clone, and exits with 1 if any fail.
They import that revision's `examples`, since those are users' programs too.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from docs.snippets import script_of

ROOT = Path(__file__).parents[1]


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, encoding="utf-8", check=True).stdout


def files_at(revision, suffix, *places):
    names = git("ls-tree", "-r", "--name-only", "--end-of-options", revision, *places).splitlines()
    return {name: git("show", f"{revision}:{name}") for name in names if name.endswith(suffix)}


def run(script, examples):
    """In a folder and a process of its own, so that no page depends on another."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"snippets.py": script, **examples}.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        variables = os.environ | {"PYTHONPATH": str(ROOT), "MPLBACKEND": "Agg"}
        return subprocess.run(
            [sys.executable, "snippets.py"], cwd=folder, env=variables, capture_output=True, text=True
        )


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.old_manual", description=__doc__)
    parser.add_argument("revision", help="a commit, a tag or a branch")
    revision = parser.parse_args().revision
    try:
        pages, examples = files_at(revision, ".md", "README.md", "docs"), files_at(revision, ".py", "examples")
    except subprocess.CalledProcessError as error:
        parser.error(error.stderr.strip())
    scripts = {name: script for name, page in pages.items() if (script := script_of(page))}
    if not scripts:
        parser.error(f"the manual at {revision} has no Python snippets")
    passed = 0
    for name, script in scripts.items():
        result = run(script, examples)
        passed += result.returncode == 0
        print(f"{name}: FAILED\n{result.stderr}" if result.returncode else f"{name}: ok", flush=True)
    print(f"{passed} of {len(scripts)} pages ran")
    return int(passed < len(scripts))


if __name__ == "__main__":
    sys.exit(main())
