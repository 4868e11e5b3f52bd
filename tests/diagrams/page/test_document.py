"""The page as a file, and in a notebook."""

import re

from playwright.sync_api import expect

import circuitnet as cn
from tests.diagrams.page.using import (
    card,
    enter,
    find,
    is_in_view,
    item,
    links,
    outputs,
    selected,
    shape,
    trail,
)

ODD_NAMES = [
    *("a:b", "<b>x</b>", "&amp;", "\"q\" 'r'", "back\\slash\\n", "</script>", "<!--", "입력"),
    *("<img src=x onerror=alert(1)>", "$title ${svg}", "__proto__"),
]


def test_odd_names_appear_as_written_and_never_as_markup(show):
    title = "</title></h1><script>alert(1)</script> & 회로"
    net = cn.Netlist(title)
    bits = [net.input(name) for name in ODD_NAMES]
    net.output("]]></svg>", net.add(cn.Neuron([1] * len(bits), -0.5), *bits))
    tab = show(net.build())
    assert (tab.title(), tab.text_content("h1")) == (title, title)
    assert tab.locator(".port label").all_text_contents() == [*ODD_NAMES, "]]></svg>"]
    assert {*ODD_NAMES, "]]></svg>"} <= set(tab.locator("#stage text").all_text_contents())
    shape(tab, "</script>", "input").click()
    assert outputs(tab) == ["1"]
    tab.hover(".neuron")
    assert [row[0] for row in card(tab)[1:-2]] == ODD_NAMES
    tab.click(".neuron")
    assert [name for name, _ in links(tab, "feeding")] == ODD_NAMES
    for name in ODD_NAMES[1::3]:
        find(tab, name)
        assert selected(tab) == name
    tab.reload()
    expect(tab.locator("#outputs output")).to_have_text("1")
    assert (tab.locator("script").count(), tab.locator("b:not(dialog b), i, img").count()) == (2, 0)


def test_where_scripts_do_not_run_the_picture_shows_with_no_false_values(tab, tmp_path):
    cn.draw(cn.example("full_adder")).save(tmp_path / "page.html")
    with tab.context.browser.new_page(java_script_enabled=False, offline=True) as preview:
        preview.goto((tmp_path / "page.html").as_uri())
        shown = set(preview.locator("#stage text:visible").all_text_contents())
        assert {"cin", "NAND", "bias 0.7"} <= shown
        assert not shown & {"0", "1", "sum 0.7"}
        assert preview.locator("button:visible").count() == 0


def test_the_page_refers_to_nothing_outside_and_forbids_it(tmp_path):
    cn.draw(cn.builders.full_adder()).save(tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert re.findall(r"""(?:src|href)=["']([^"']*)|url\(|@import""", text) == ["data:,"]
    assert "content=\"default-src 'none'; script-src 'sha256-" in text


def test_a_notebook_shows_the_page_live_and_out_of_reach_of_the_notebook(show, tmp_path):
    tab = show(cn.builders.xor())
    output = cn.draw(cn.builders.adder(16), {"a": 2, "b": 3})._repr_html_()
    notebook = f"<!DOCTYPE html><meta charset=utf-8><main hidden>{output}</main>"
    (tmp_path / "page.html").write_text(notebook, "utf-8")
    tab.reload()
    tab.wait_for_timeout(300)  # JupyterLab loads a frame some time before it shows it.
    tab.evaluate("document.querySelector('main').hidden = false")
    frame = tab.frame_locator("iframe")
    expect(frame.locator("#output-0")).to_have_text("5")
    assert is_in_view(frame.locator("#stage .item"))
    enter(frame, "a", "40")
    item(frame, "part full_adder").click()
    assert (outputs(frame), trail(frame)) == (["43", "0"], ["adder:16", "full_adder[0]"])
    assert tab.evaluate("document.querySelector('iframe').contentDocument") is None


def test_a_notebook_keeps_the_picture_of_an_edited_graph():
    diagram = cn.draw(cn.builders.xor())
    assert "<iframe" in diagram._repr_html_()
    diagram.graph.attr(bgcolor="pink")
    assert diagram._repr_html_() is None


def test_the_bundled_graphviz_draws_every_part(show, monkeypatch):
    monkeypatch.setattr("circuitnet.diagrams.render.canvas.installed", lambda name: None)
    tab = show(cn.builders.adder(16), {"a": 2, "b": 0})
    item(tab, "part full_adder").click()
    expect(item(tab, "neuron sum")).to_have_accessible_name("neuron sum: 1")


def test_a_page_grows_with_the_different_parts_and_not_with_their_copies(tmp_path):
    sizes = []
    for bits in (16, 4096):
        cn.draw(cn.builders.adder(bits)).save(tmp_path / "page.html")
        sizes.append((tmp_path / "page.html").stat().st_size)
    assert sizes[1] < 2 * sizes[0]
