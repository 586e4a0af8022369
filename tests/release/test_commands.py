"""The `mapgym` commands of every release's pages, and of today's, still parse. The releases' also run."""

import json
import shutil

import openpyxl
import pytest
import typer

import mapgym.cli
from tests.conftest import need_data
from tests.release import programs
from tests.release.files import INPUTS
from tests.test_embeddings import encoder  # noqa: F401 (a fixture)

FROZEN_PAGES = {
    f"{release}/{page.relative_to(root).as_posix()}": page
    for release, root in programs.FROZEN.items()
    for page in programs.pages(root)
    if programs.commands(page)
}
PAGES = FROZEN_PAGES | {page.name: page for page in programs.pages(programs.ROOT) if programs.commands(page)}
# These need a cluster, and an id that the reader adds to the package.
ONLY_PARSED = {"--scheduler", "Spellings-v0"}
RUNS = {
    name: (page, commands)
    for name, page in FROZEN_PAGES.items()
    if (commands := [arguments for arguments in programs.commands(page) if ONLY_PARSED.isdisjoint(arguments)])
}

UAI = "MARKOV\n2\n2 2\n1\n2 0 1\n4\n1 2 3 1\n"
ONTOLOGY = "<http://example.org/{}#GreenTea> a <http://www.w3.org/2002/07/owl#Class> .\n"
CONLLU = """\
1\tAnn\tAnn\tPROPN\tNNP\t_\t2\tnsubj\t_\t_\t_\tARG0
2\tsold\tsell\tVERB\tVBD\t_\t0\troot\t_\t_\tsell.01\tV
3\tboats\tboat\tNOUN\tNNS\t_\t2\tobj\t_\t_\t_\tARG1

"""
NEWS = {"tokens": ["Ann", "lives", "in", "Oslo"], "entities": [{"start": 0, "end": 1}, {"start": 3, "end": 4}]}
AGENT = "import mapgym\n\n\nclass Mine(mapgym.Agent):\n    def act(self, observation):\n        return 0\n"


def write_inputs(folder, page):
    """Invented files, under the names that the page's commands give to the reader's own."""
    people = (INPUTS / "people.csv").read_text(encoding="utf-8")
    texts = {
        "model.uai": UAI,
        "network.uai": UAI,
        "network.uai.evid": "1 0 1\n",
        "edges.csv": "source,target,weight\na,b,2\nb,c,-1\n",
        "a.owl": ONTOLOGY.format("a"),
        "b.owl": ONTOLOGY.format("b"),
        "standard.csv": (INPUTS / "theirs.csv").read_text(encoding="utf-8"),
        "news.json": json.dumps(NEWS),
        "my_agents.py": AGENT,
    }
    texts |= dict.fromkeys(["train.conllu", "test.conllu", "more.conllu"], CONLLU * 6)
    if page.name == "dedupe.md":
        texts |= {"ours.csv": people, "theirs.csv": people.replace("name", "full_name", 1)}
    shutil.copytree(INPUTS, folder, dirs_exist_ok=True)
    for name in ("my.conll", "test.conll"):
        shutil.copy(programs.HERE / "0.2.0" / "files" / "roles.txt", folder / name)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    for name, text in {"people.xlsx": people, "ours.xlsx": "id,label,parent\n1,Drinks,\n2,Green tea,1\n"}.items():
        workbook = openpyxl.Workbook()
        for line in text.splitlines():
            workbook.active.append(line.split(","))
        workbook.save(folder / name)


def parse(arguments):
    command, words = typer.main.get_command(mapgym.cli.app), list(arguments)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    return command.make_context("mapgym", words).params


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_the_commands_parse(page):
    for arguments in programs.commands(page):
        assert parse(arguments) or arguments == ["list"]


def test_a_flag_that_is_gone_does_not_parse():
    with pytest.raises(Exception, match="No such option"):
        parse(["verify", "results", "--no-such-flag"])


@pytest.mark.slow
@pytest.mark.parametrize(("page", "commands"), RUNS.values(), ids=RUNS)
def test_a_releases_commands_run_in_their_order(page, commands, run, tmp_path, request):
    write_inputs(tmp_path, page)
    for arguments in commands:
        if arguments[0] == "label":
            need_data("conll04" if "relations" in arguments else "propbank-ewt")
        if "--embeddings" in arguments:
            request.getfixturevalue("encoder")
        status, _, errors = run(*arguments)
        assert status == 0, f"mapgym {' '.join(arguments)}\n{errors}"
