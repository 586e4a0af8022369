"""The programs of a manual: its Python blocks, its examples and its shell commands, today's or a release's."""

import ast
import re
import shlex
import shutil
from dataclasses import dataclass

from .recordings import HERE, PROMISING

ROOT = HERE.parent.parent
FROZEN = {release.name: release / "programs" for release in PROMISING}
# A Python block, with the text block that may follow to show what it prints
PYTHON = re.compile(r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)
SHELL = re.compile(r"```sh\n(.*?)```", re.DOTALL)


def pages(root):
    return [*sorted(root.glob("*.md")), *sorted(root.glob("docs/**/*.md"))]


def freeze(checkout, folder):
    """Copy a checkout's examples, and the code blocks of its pages without their prose."""
    shutil.copytree(checkout / "examples", folder / "examples", ignore=shutil.ignore_patterns("__pycache__"))
    for page in pages(checkout):
        blocks = re.finditer(f"{PYTHON.pattern}|{SHELL.pattern}", page.read_text(encoding="utf-8"), re.DOTALL)
        if text := "\n\n".join(block.group() for block in blocks):
            copy = folder / page.relative_to(checkout)
            copy.parent.mkdir(exist_ok=True)
            copy.write_text(text + "\n", encoding="utf-8")


def statements(code):
    """What a piece of code does, without its comments, its layout or the docstring at its top."""
    module = ast.parse(code)
    return [ast.dump(node) for node in module.body[ast.get_docstring(module) is not None :]]


@dataclass
class Program:
    name: str
    code: str
    shown: list[str]

    def covers(self, other):
        """Whether running this does all that running the other would: it begins alike, and must print as much."""
        theirs = statements(other.code)
        return statements(self.code)[: len(theirs)] == theirs and set(other.shown) <= set(self.shown)


def page_programs(root, prefix=""):
    """A block that has the line `import mapgym` begins a program, and any other goes on from the block before it."""
    found = []
    for page in pages(root):
        blocks = PYTHON.findall(page.read_text(encoding="utf-8"))
        for number, (code, shown) in enumerate(blocks, 1):
            if number == 1 or "import mapgym" in code.splitlines():
                found.append(Program(f"{prefix}{page.relative_to(root).as_posix()}:{number}", "", []))
            found[-1].code += code
            found[-1].shown += [shown] if shown else []
    return found


def distinct_page_programs():
    """Those of every release, and those of today's pages that no release's program covers."""
    frozen = [program for release, root in FROZEN.items() for program in page_programs(root, f"{release}/")]
    return frozen + [program for program in page_programs(ROOT) if not any(old.covers(program) for old in frozen)]


def distinct_examples():
    """The paths of every release's examples, and of those of today's that differ from them, by a name for each."""
    found = {}
    for prefix, root in [*((f"{release}/", root) for release, root in FROZEN.items()), ("", ROOT)]:
        for path in sorted(root.glob("examples/*.py")):
            found.setdefault(tuple(statements(path.read_text(encoding="utf-8"))), (prefix + path.name, path))
    return dict(found.values())


def commands(page):
    """The arguments of each `mapgym` command in a page's shell blocks."""
    text = "".join(SHELL.findall(page.read_text(encoding="utf-8"))).replace("\\\n", " ")
    lines = [shlex.split(line, comments=True) for line in re.split(r"\n|&&", text)]
    return [words[1:] for words in lines if words and words[0].removeprefix(".venv/bin/") == "mapgym"]
