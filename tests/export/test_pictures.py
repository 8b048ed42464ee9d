"""Pictures and pages open in real programs, and keep users' text as text."""

import os
import re
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tables import AWKWARD, CONCRETE, PENGUINS, RARE, nodes_of, plain_tree, write

import treecli


def awkward_model():
    frame = pd.DataFrame({AWKWARD[at]: np.arange(120) % (at + 4) for at in range(3)} | {AWKWARD[3]: AWKWARD * 30})
    return treecli.fit(frame.assign(y=np.array(AWKWARD)[np.arange(120) % 7 % 4]), "y", max_depth=4)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_the_dot_with_names_as_they_are():
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=awkward_model().export("dot").encode(), capture_output=True, check=True
    )
    text = "".join(ElementTree.fromstring(drawn.stdout).itertext())
    assert "</script><b>&amp;" in text
    assert 'a "b"\\nc\\' in text


def test_svg_boxes_hold_text_and_never_overlap():
    for model in (awkward_model(), plain_tree(PENGUINS, "body_mass_g", max_leaf_nodes=60)):
        picture = ElementTree.fromstring(model.export("svg"))
        boxes = [
            [float(box.get(key)) for key in ("x", "y", "width", "height")] for box in picture.findall("{*}g/{*}rect")
        ]
        assert len(boxes) == len(nodes_of(model))
        for (x, y, width, height), (x2, y2, width2, height2) in combinations(boxes, 2):
            assert x + width < x2 or x2 + width2 < x or y + height < y2 or y2 + height2 < y
    assert len(ElementTree.fromstring(model.export("svg", depth=1)).findall("{*}g")) == 3


def test_the_page_loads_nothing_and_keeps_names_as_text():
    page = awkward_model().export("html")
    assert "</script>" not in page
    assert not re.search(r"src=|href=|url\(|@import", page)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_node_of_the_page_collapses_and_expands_in_a_browser():
    clicks = """<script>
    const seen = () => [...document.querySelectorAll('.leaf')].filter(leaf => leaf.checkVisibility()).length;
    const counts = ['button', 'summary', 'summary'].map(what => (document.querySelector(what).click(), seen()));
    document.title = counts.join(' ');
    </script>"""
    model = treecli.fit(PENGUINS, "species")
    Path("page.html").write_text(model.export("html").replace("</body>", clicks + "</body>"), "utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --user-data-dir=profile --dump-dom"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    shown = subprocess.run(
        ["chromium", *flags.split(), Path("page.html").resolve().as_uri()], capture_output=True, timeout=90
    )
    leaves = model.summary()["leaves"]
    assert f"<title>{leaves} 0 {leaves}</title>" in shown.stdout.decode()


def test_a_very_deep_tree_is_drawn():
    model = treecli.fit(pd.DataFrame({"x": range(6000), "y": ["a", "b"] * 3000}), "y", cv=0)
    assert model.export("svg").count("<g>") == 2 * 6000 - 1


@pytest.mark.parametrize("shape", ["concrete", "penguins", "chain"])
def test_ten_leaves_can_be_read_on_a_slide(shape):
    chain = pd.DataFrame(np.eye(10)).add_prefix("a fairly long name ").assign(y=3.1 ** np.arange(10))
    data, target = {
        "concrete": (CONCRETE, "compressive_strength"),
        "penguins": (PENGUINS, "sex"),
        "chain": (chain, "y"),
    }[shape]
    picture = ElementTree.fromstring(plain_tree(data, target, max_leaf_nodes=10).export("svg"))
    scale = min(1280 / float(picture.get("width")), 720 / float(picture.get("height")))
    assert len(picture.findall("{*}g")) == 19
    assert scale * min(float(text.get("font-size")) for text in picture.findall(".//{*}text")) >= 11


def test_a_picture_has_a_title_and_a_legend_and_is_deepest_where_the_rate_is_highest():
    picture = ElementTree.fromstring(treecli.fit(write(RARE), "y", max_depth=1, class_weight="balanced").export("svg"))
    texts = [text.text for text in picture.findall(".//{*}text")]
    assert {"What predicts y", "Rate of y = bad:", "20% bad"} <= set(texts)
    _, safe, risky = (sum(bytes.fromhex(box.get("fill")[1:])) for box in picture.findall("{*}g/{*}rect"))
    assert risky < safe / 2
