"""The XML of a workbook, against the grammar of OpenDocument 1.2 that odfpy carries."""

import zipfile
from xml.etree import ElementTree

import pytest
from invented_results import invent, render
from odf import grammar


def name_of(qualified):
    return tuple(qualified[1:].split("}"))


@pytest.mark.parametrize("timed", [False, True])
def test_every_element_and_attribute_is_allowed_where_it_stands(pgconc, timed):
    with zipfile.ZipFile(render(pgconc, invent(tasks=2, timed=timed), "ods")) as archive:
        parts = [name for name in archive.namelist() if name.endswith(".xml")]
        roots = [ElementTree.fromstring(archive.read(p)) for p in parts if "manifest" not in p]
    assert len(roots) > 3
    strangers = set()
    for element in (element for root in roots for element in root.iter()):
        name = name_of(element.tag)
        attributes = set(map(name_of, element.attrib))
        children = {name_of(child.tag) for child in element}
        strangers |= attributes - set(grammar.allowed_attributes[name] or ())
        strangers |= children - set(grammar.allowed_children[name] or ())
        assert attributes >= set(grammar.required_attributes.get(name, ()))
    assert not strangers
