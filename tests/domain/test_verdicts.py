from birdmiml.domain.verdicts import OTHER, UNSURE, WRONG, Verdict, select_current


def make_verdict(species, answer):
    return Verdict("a.wav", 1, 1.5, 2000, 4000, species, answer != WRONG, answer)


def test_consecutive_rejections_of_different_species_all_remain():
    not_wren, not_robin = make_verdict("Wren", WRONG), make_verdict("Robin", WRONG)
    assert select_current([not_wren, not_robin, not_robin]) == [not_wren, not_robin]


def test_any_other_verdict_replaces_earlier_ones_on_its_box():
    not_wren, not_robin = make_verdict("Wren", WRONG), make_verdict("Robin", WRONG)
    owl, unsure = make_verdict("Owl", OTHER), make_verdict("Owl", UNSURE)
    assert select_current([not_wren, owl]) == [owl]
    assert select_current([owl, unsure]) == [unsure]
    assert select_current([not_wren, owl, not_robin]) == [not_robin]
