from birdmiml.survey.checklists.audit import audit_lists
from tests.support.checklist_factory import MARSH_A, make_list


def test_audit_lists_reports_species_that_cannot_be_learned():
    lists = ["Crow Jay Owl", "Crow Jay Owl Tit", "Crow Tit Wren", "Crow Tit Wren", "Crow Rail"]
    warnings = audit_lists([make_list(*names.split(), spans=[MARSH_A]) for names in lists])
    assert [warning.split(".")[0] for warning in warnings] == [
        "on every list: Crow",
        "on only one list: Rail",
        "always together: Jay + Owl",
        "always with another species: Wren (with Tit)",
    ]
    assert audit_lists([make_list(name, spans=[MARSH_A]) for name in ("Jay", "Owl") * 2]) == []
