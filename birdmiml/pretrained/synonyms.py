"""Scientific names that differ between checklists in common use."""

# Genera between which species have moved with their epithet. Each epithet is unique in its group.
RELATED_GENERA = tuple(
    frozenset(group.split())
    for group in (
        "accipiter astur tachyspiza",
        "anas mareca spatula sibirionetta",
        "ammodramus ammospiza centronyx",
        "apus tachymarptis",
        "ardea bubulcus casmerodius",
        "botaurus ixobrychus",
        "calandrella alaudala",
        "calidris philomachus limicola tryngites",
        "caprimulgus antrostomus",
        "carduelis chloris linaria spinus acanthis",
        "carpodacus haemorhous",
        "charadrius anarhynchus thinornis eudromias",
        "chen anser",
        "corvus coloeus",
        "dendrocopos dendrocoptes dendropicos leiopicus dryobates picoides leuconotopicus",
        "emberiza miliaria",
        "grus antigone",
        "hippolais iduna",
        "hirundo cecropis ptyonoprogne",
        "larus chroicocephalus ichthyaetus leucophaeus hydrocoloeus",
        "parus cyanistes periparus poecile lophophanes baeolophus",
        "pipilo melozone",
        "porzana zapornia",
        "regulus corthylio",
        "setophaga dendroica parula wilsonia cardellina",
        "seiurus parkesia",
        "sterna sternula thalasseus hydroprogne gelochelidon onychoprion",
        "streptopelia spilopelia",
        "sylvia curruca",
        "tetrao lyrurus",
        "bonasa tetrastes",
        "vermivora oreothlypis leiothlypis",
        "oporornis geothlypis",
    )
)
# The name in BirdNET 2.4 of species that were split or renamed.
SYNONYMS = {
    "curruca cantillans": "curruca iberiae",
    "sylvia cantillans": "curruca iberiae",
    "sylvia inornata": "curruca iberiae",
    "saxicola torquata": "saxicola rubicola",
    "egretta alba": "ardea alba",
    "tyto furcata": "tyto alba",
    "setophaga aestiva": "setophaga petechia",
    "cecropis rufula": "cecropis daurica",
}
