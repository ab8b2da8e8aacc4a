"""The drawing part, which anchors pictures and charts on a sheet."""

from collections.abc import Iterator, Sequence

from xl_tsvd.io.xlsx.chart_reader import read_chart_spec
from xl_tsvd.io.xlsx.chart_writer import EMU_PER_POINT, build_chart_xml
from xl_tsvd.io.xlsx.markup import Element, Namespaces, escape_text, list_children, parse_integer, parse_xml
from xl_tsvd.io.xlsx.package import Package
from xl_tsvd.worksheets.chart_spec import NAME_PREFIX, ChartSpec
from xl_tsvd.worksheets.contents import PictureBox
from xl_tsvd.worksheets.sheet import CHART_ROW_HEIGHT, NativeChart, Picture

_DRAWING_TYPE = "application/vnd.openxmlformats-officedocument.drawing+xml"
_CHART_TYPE = "application/vnd.openxmlformats-officedocument.drawingml.chart+xml"
_ANCHOR = """<xdr:oneCellAnchor>
<xdr:from><xdr:col>0</xdr:col><xdr:colOff>0</xdr:colOff><xdr:row>{row}</xdr:row><xdr:rowOff>0</xdr:rowOff></xdr:from>
<xdr:ext {size}/>{content}<xdr:clientData/>
</xdr:oneCellAnchor>""".replace("\n", "")
_PICTURE = """<xdr:pic>
<xdr:nvPicPr><xdr:cNvPr id="{id}"/><xdr:cNvPicPr><a:picLocks noChangeAspect="1"/></xdr:cNvPicPr></xdr:nvPicPr>
<xdr:blipFill><a:blip r:embed="{relationship_id}"/><a:stretch><a:fillRect/></a:stretch></xdr:blipFill>
<xdr:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></xdr:spPr>
</xdr:pic>""".replace("\n", "")
_CHART = """<xdr:graphicFrame macro="">
<xdr:nvGraphicFramePr><xdr:cNvPr id="{id}"/><xdr:cNvGraphicFramePr/></xdr:nvGraphicFramePr>
<xdr:xfrm><a:off x="0" y="0"/><a:ext {size}/></xdr:xfrm>
<a:graphic><a:graphicData uri="{uri}"><c:chart xmlns:c="{uri}" r:id="{relationship_id}"/></a:graphicData></a:graphic>
</xdr:graphicFrame>""".replace("\n", "")


def add_drawing(
    package: Package, namespaces: Namespaces, sheet_part: str, shapes: Sequence[Picture | NativeChart]
) -> str:
    """Return the ID of the relationship from `sheet_part` to the new drawing."""
    part = package.allocate_part("xl/drawings/drawing{}.xml", _DRAWING_TYPE)
    anchors = ""
    for shape_id, shape in enumerate(shapes, 2):
        if isinstance(shape, Picture):
            template, kind, target = _PICTURE, "image", package.allocate_part("xl/media/image{}.png", "image/png")
            package.put_stream(target, _render_lazily(shape))
        else:
            template, kind, target = _CHART, "chart", package.allocate_part("xl/charts/chart{}.xml", _CHART_TYPE)
            package.put_tree(target, build_chart_xml(shape, namespaces))
        size = f'cx="{round(shape.width * EMU_PER_POINT)}" cy="{round(shape.height * EMU_PER_POINT)}"'
        relationship_id = package.add_relationship(part, f"{namespaces.relationships}/{kind}", target)
        content = template.format(size=size, id=shape_id, relationship_id=relationship_id, uri=namespaces.charts)
        anchors += _ANCHOR.format(row=shape.row, size=size, content=content)
    declarations = (
        f'xmlns:xdr="{namespaces.drawings}" xmlns:a="{namespaces.shapes}" xmlns:r="{namespaces.relationships}"'
    )
    root = parse_xml(f"<xdr:wsDr {declarations}>{anchors}</xdr:wsDr>")
    for properties, shape in zip(root.iter("{*}cNvPr"), shapes, strict=True):
        properties.attrib.update({"name": escape_text(shape.name), "descr": escape_text(shape.description)})
    package.put_tree(part, root)
    return package.add_relationship(sheet_part, namespaces.relationships + "/drawing", part)


def read_picture_boxes(package: Package, sheet_part: str) -> list[PictureBox]:
    """Return the boxes of the pictures and the charts."""
    drawing = package.find_relationship(sheet_part, "drawing")
    anchors = list_children(package.load_tree(drawing.part)) if drawing else []
    return [
        _read_box(anchor) for anchor in anchors if anchor.xpath("*[local-name()='pic' or local-name()='graphicFrame']")
    ]


def read_chart_specs(package: Package, sheet_part: str) -> list[ChartSpec]:
    """Read the charts that a run wrote."""
    drawing = package.find_relationship(sheet_part, "drawing")
    if drawing is None:
        return []
    relationship_ids = package.load_tree(drawing.part).xpath(
        "*/*[*/*[starts-with(@name, $prefix)]]//*[local-name()='chart']/@*[local-name()='id']", prefix=NAME_PREFIX
    )
    return [
        read_chart_spec(package.load_tree(relationship.part))
        for relationship in package.list_relationships(drawing.part)
        if relationship.id in relationship_ids and relationship.part in package
    ]


def _read_box(anchor: Element) -> PictureBox:
    """A oneCellAnchor has its own `ext`; a twoCellAnchor has the size in the shape's transform."""
    extent = anchor.find("{*}ext")
    extent = anchor.find(".//{*}xfrm/{*}ext") if extent is None else extent
    width, height = (0 if extent is None else parse_integer(extent.get(key)) / EMU_PER_POINT for key in ("cx", "cy"))
    row, column, top, left = _read_corner(anchor, "from")
    if not width:  # Excel leaves a chart's transform empty. A chart that a run wrote ends in the first column.
        end_row, end_column, bottom, right = _read_corner(anchor, "to")
        width, height = 0 if end_column else right - left, (end_row - row) * CHART_ROW_HEIGHT + bottom - top
    return PictureBox.from_anchor(row, column, top, left, width, height)


def _read_corner(anchor: Element, tag: str) -> tuple[int, int, float, float]:
    """Return the row, the column, and the offsets from that cell's top and left in points."""
    row, column, top, left = (
        parse_integer(anchor.findtext(f"{{*}}{tag}/{{*}}{key}", "0").removeprefix("-"))
        for key in ("row", "col", "rowOff", "colOff")
    )
    return row, column, top / EMU_PER_POINT, left / EMU_PER_POINT


def _render_lazily(picture: Picture) -> Iterator[bytes]:
    yield picture.render_png()
