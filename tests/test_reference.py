"""The manual's links, index, limits and options agree with each other and with the package."""

import dataclasses
import re

import click
import pytest

import circuitnet as cn
from circuitnet.cli import commands
from tests.test_docs import FENCE, PAGES, ROOT

PYTHON, CLI = ROOT / "docs/python.md", ROOT / "docs/cli.md"
PROGRAM = next(value for value in vars(commands).values() if isinstance(value, click.Group))


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def sections(page):
    """The text under each heading, deeper headings included, by the heading's anchor."""
    text, found = prose(page), {}
    for heading in re.finditer(r"^(#+) (.*)\n", text, re.MULTILINE):
        anchor = re.sub(r"[^\w -]", "", heading[2].lower()).replace(" ", "-")
        rest = text[heading.end() :]
        found[anchor] = re.split(rf"(?m)^#{{1,{len(heading[1])}}} ", rest)[0]
    return found


def follow(page, link):
    path, _, anchor = link.partition("#")
    return page.parent / path if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page))):
        target, anchor = follow(page, link)
        assert target.exists(), link
        assert not anchor or anchor in sections(target), link


def test_the_readme_leads_to_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_index_has_every_public_name_and_no_other():
    listed = re.findall(r"`(\w+)`", sections(PYTHON)["index"])
    assert sorted(listed) == sorted([*cn.__all__, *cn.learn.__all__, *cn.hack.__all__])


def test_each_name_in_the_index_is_on_the_page_that_it_links_to():
    for names, link in re.findall(r"\[([^]]+)\]\(([^)]+)\)", sections(PYTHON)["index"]):
        text = follow(PYTHON, link)[0].read_text(encoding="utf-8").split("\n## Index")[0]
        for name in re.findall(r"\w+", names):
            assert re.search(rf"[`.]{name}\b", text), f"{name} is not in {link}"


@pytest.mark.parametrize("kind", [cn.Simulator, cn.Netlist])
def test_every_public_method_is_documented(kind):
    text = prose(PYTHON) + prose(ROOT / "docs/clocks.md")
    public = [name for name in vars(kind) if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"`{name}[(`]", text)] == []


def test_the_table_of_limits_has_each_default():
    rows = re.findall(r"^\| `(\w+)` \| ([\d,]+)(?:\^(\d+))? \|", sections(PYTHON)["limits"], re.M)
    stated = {name: int(base.replace(",", "")) ** int(power or 1) for name, base, power in rows}
    assert stated == {field.name: field.default for field in dataclasses.fields(cn.limits)}


@pytest.mark.parametrize("name", PROGRAM.list_commands(None))
def test_every_command_and_option_is_documented(name):
    opening = prose(CLI).split("\n## ")[0]
    assert f"`{name}`" in opening
    text = opening + sections(CLI).get(name, "")
    options = [o for p in PROGRAM.get_command(None, name).params for o in p.opts if o[0] == "-"]
    assert [option for option in options if not re.search(rf"`{option}[ `]", text)] == []
