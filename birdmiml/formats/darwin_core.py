"""Writing a Darwin Core occurrence table, and the descriptor that makes it an archive."""

from collections.abc import Iterable
from typing import NamedTuple
from xml.etree import ElementTree

from birdmiml.formats.detection_export import OpenOutput
from birdmiml.formats.tables.writer import write_csv

TABLE_NAME, DESCRIPTOR_NAME = "occurrence.csv", "meta.xml"
_TERM_NAMESPACE = "http://rs.tdwg.org/dwc/terms/"
_ARCHIVE_NAMESPACE = "http://rs.tdwg.org/dwc/text/"


class Occurrence(NamedTuple):
    """One record. Each field is a Darwin Core term, and GBIF requires the first four."""

    occurrenceID: str
    basisOfRecord: str
    scientificName: str
    eventDate: str
    eventTime: str
    vernacularName: str
    taxonRank: str
    kingdom: str
    occurrenceStatus: str
    locality: str
    decimalLatitude: float | None
    decimalLongitude: float | None
    geodeticDatum: str
    organismQuantity: int
    organismQuantityType: str
    samplingProtocol: str
    samplingEffort: str
    identificationVerificationStatus: str
    identificationRemarks: str
    occurrenceRemarks: str


def write_occurrences(open_output: OpenOutput, occurrences: Iterable[Occurrence]) -> None:
    """Write TABLE_NAME and DESCRIPTOR_NAME."""
    with open_output(TABLE_NAME) as path:
        write_csv(path, Occurrence._fields, occurrences)
    archive = ElementTree.Element("archive", xmlns=_ARCHIVE_NAMESPACE)
    core = ElementTree.SubElement(
        archive,
        "core",
        encoding="UTF-8",
        fieldsTerminatedBy=",",
        linesTerminatedBy=r"\r\n",
        fieldsEnclosedBy='"',
        ignoreHeaderLines="1",
        rowType=f"{_TERM_NAMESPACE}Occurrence",
    )
    ElementTree.SubElement(ElementTree.SubElement(core, "files"), "location").text = TABLE_NAME
    ElementTree.SubElement(core, "id", index="0")
    for index, term in enumerate(Occurrence._fields):
        ElementTree.SubElement(core, "field", index=str(index), term=f"{_TERM_NAMESPACE}{term}")
    ElementTree.indent(archive)
    with open_output(DESCRIPTOR_NAME) as path:
        path.write_bytes(ElementTree.tostring(archive, "UTF-8", xml_declaration=True))
