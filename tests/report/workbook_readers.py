"""Reads both kinds of workbook into one shape, with libraries that did not write them."""

import re
import zipfile
from dataclasses import dataclass, field
from xml.etree import ElementTree

import openpyxl
from odf import opendocument, table, teletype
from openpyxl.utils import range_boundaries


@dataclass
class Chart:
    kind: str
    title: str
    labels: list
    series: dict  # the values in the cells that each series refers to, by its name


@dataclass
class Sheet:
    rows: list
    frozen_rows: int = 0
    repeats_header: bool = False  # on each printed page
    formulas: int = 0
    charts: list = field(default_factory=list)

    def records(self, title=None):
        """The rows under the frozen header or under a title, as far as the first empty one."""
        firsts = [row[0] for row in self.rows]
        header, *rest = self.rows[firsts.index(title) + 1 if title else self.frozen_rows - 1 :]
        records = []
        for row in rest:
            if all(value is None for value in row):
                break
            records.append(dict(zip(header, row, strict=False)))
        return records

    def values(self, address):
        cells = ":".join(re.findall(r"\$[A-Z]+\$\d+", address))
        left, top, right, bottom = range_boundaries(cells)
        return [value for row in self.rows[top - 1 : bottom] for value in row[left - 1 : right]]


def read_xlsx(path):
    sheets = {}
    for page in openpyxl.load_workbook(path):
        sheet = sheets[page.title] = Sheet([list(row) for row in page.values])
        sheet.frozen_rows = page[page.freeze_panes].row - 1 if page.freeze_panes else 0
        sheet.repeats_header = (page.print_title_rows or "").endswith(f"${sheet.frozen_rows}")
        sheet.formulas = sum(cell.data_type == "f" for row in page for cell in row)
        for chart in page._charts:
            assert all(page.title in one.val.numRef.f for one in chart.series)
            labels = chart.series[0].cat.strRef or chart.series[0].cat.numRef
            series = {
                sheet.values(one.tx.strRef.f)[0]: sheet.values(one.val.numRef.f)
                for one in chart.series
            }
            title = chart.title.tx.rich.p[0].r[0].t.strip()
            kind = chart.tagname.removesuffix("Chart")
            sheet.charts.append(Chart(kind, title, sheet.values(labels.f), series))
    return sheets


def attribute(element, name):
    return next(value for key, value in element.attrib.items() if key.endswith("}" + name))


def ods_value(cell):
    if cell.getAttribute("valuetype") == "float":
        return float(cell.getAttribute("value"))
    return teletype.extractText(cell) or None


def ods_chart(content, name, sheet):
    chart = content.find(".//{*}chart/{*}chart")
    series = {}
    for one in chart.findall(".//{*}series"):
        address = attribute(one, "values-cell-range-address")
        assert address.startswith(f"'{name}'.")
        series[sheet.values(attribute(one, "label-cell-address"))[0]] = sheet.values(address)
    labels = sheet.values(attribute(chart.find(".//{*}categories"), "cell-range-address"))
    kind = attribute(chart, "class").removeprefix("chart:")
    return Chart(kind, chart.findtext("{*}title/{*}p"), labels, series)


def read_ods(path):
    sheets = {}
    for page in opendocument.load(path).spreadsheet.getElementsByType(table.Table):
        rows = [row.childNodes for row in page.getElementsByType(table.TableRow)]
        sheet = Sheet([[ods_value(cell) for cell in row] for row in rows])
        sheet.formulas = sum(bool(cell.getAttribute("formula")) for row in rows for cell in row)
        sheet.repeats_header = bool(page.getElementsByType(table.TableHeaderRows))
        sheets[page.getAttribute("name")] = sheet
    with zipfile.ZipFile(path) as archive:

        def parse(name):
            return ElementTree.fromstring(archive.read(name))

        for page in parse("content.xml").findall(".//{*}table"):
            name = attribute(page, "name")
            for link in page.findall(".//{*}object"):
                content = parse(attribute(link, "href").removeprefix("./") + "/content.xml")
                sheets[name].charts.append(ods_chart(content, name, sheets[name]))
        for view in parse("settings.xml").findall(".//{*}config-item-map-named/*"):
            items = {attribute(item, "name"): int(item.text) for item in view}
            sheets[attribute(view, "name")].frozen_rows = items["VerticalSplitPosition"]
    return sheets


READERS = {"ods": read_ods, "xlsx": read_xlsx}
