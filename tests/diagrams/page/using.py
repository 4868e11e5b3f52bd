"""What a person does with a page, and what they read from it."""

import circuitnet as cn


def shape(tab, name, kind):
    [item] = [item for item in tab.scene.items if (item.name, item.kind) == (name, kind)]
    return tab.locator(f"#{item.id}")


def drawn(tab, name, kind, role="value"):
    """A line of text in the picture."""
    return tab.text_content(f"#{shape(tab, name, kind).get_attribute('id')}-{role} text")


def outputs(tab):
    return tab.locator("#outputs output").all_text_contents()


def enter(tab, name, text):
    field = tab.get_by_role("textbox", name=name, exact=True)
    field.fill(text)
    field.press("Enter")
    return field


def card(tab):
    return [row.split("\t") for row in tab.locator("#card tr").all_inner_texts()]


def flip(tab, name):
    tab.locator("#inputs").get_by_role("switch", name=name, exact=True).click()


def item(tab, label):
    """A shape in whichever picture is open, by the start of what a screen reader says of it."""
    return tab.locator(f'#stage .item[aria-label^="{label}"]')


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def trail(tab):
    return tab.locator("#trail li, h1").all_text_contents()


def find(tab, text):
    tab.fill("#find", text)
    tab.press("#find", "Enter")


def selected(tab):
    return tab.text_content("#inspect h3 span")


def links(tab, column):
    """The name and the value of each signal in a column of the Inspect panel."""
    read = "all => all.map(link => [link.firstChild.firstChild.data, link.lastChild.textContent])"
    return [*map(tuple, tab.locator(f"#inspect .{column} .link").evaluate_all(read))]


def marked(tab, relation):
    """The names of the shapes that are highlighted in one way."""
    shapes = tab.locator(f"#stage .item[data-relation={relation}]")
    labels = shapes.evaluate_all("shapes => shapes.map(shape => shape.ariaLabel)")
    return {label.partition(":")[0].split(" ", 1)[-1] for label in labels}


def lanes(tab):
    """The values in each lane of the timing diagram, by its signal's path."""
    labels = tab.locator("#lanes [role=img]").evaluate_all("all => all.map(e => e.ariaLabel)")
    return {path: text.split(", ") for path, _, text in (each.rpartition(": ") for each in labels)}


def is_in_view(locator):
    """Whether each of the elements lies within the window, and within any pane that it is in."""
    return locator.count() > 0 and locator.evaluate_all("""all => all.every((each) => {
        const box = each.getBoundingClientRect();
        const pane = !each.matches(".problem") && each.closest(".pane, #stage");
        const outer = (pane || document.body).getBoundingClientRect();
        return box.width > 0 && box.top >= outer.top && box.bottom <= outer.bottom + 1
            && box.left >= outer.left && box.right <= outer.right + 1;
    })""")


def chain(length):
    net = cn.Netlist("chain")
    signal = net.input("x")
    for _ in range(length):
        signal = net.add(cn.NOT, signal)
    net.output("y", signal)
    return net.build()
