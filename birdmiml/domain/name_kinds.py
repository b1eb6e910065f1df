"""Distinguishing species names from the other text that people put in a species column."""

import re
from enum import Enum, auto
from functools import lru_cache

from birdmiml.text import normalise_key


class NameKind(Enum):
    """What a name states about the audio."""

    SPECIES = auto()
    NO_BIRD = auto()  # An explicit statement, such as `nocall`.
    OTHER_SOUND = auto()  # Such as `car passing`; birds may sing at the same time.
    UNIDENTIFIED = auto()  # A bird or a remark that makes a list incomplete.
    NOT_SURVEYED = auto()


def _split_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NOT_SURVEYED = re.compile(
    r"\?+|n/a|n\.a\.|to ?do|tb[cd]|pending|skip(ped)?|missing|no (data|audio|recording|survey)"
    r"|un(surveyed|checked|reviewed|label+ed|processed)"
    r"|(still )?to (be )?(check|listen|review)(ed)?"
    r"|not (yet )?(surveyed|checked|listened( to)?|done|reviewed|analy[sz]ed|processed|label+ed"
    r"|annotated|applicable|available|recorded)( yet)?"
)
_NO_BIRD = re.compile(
    r"-+|0|\(?(none|nil|nothing|aucune?|rien|keine|nichts|nada|ninguna|geen|silen(t|ce)|quiet|empty"
    r"|noise|background|bruit|not a bird|non[ -]?(bird|event|avian)"
    r"|no[ _-]?(bird ?)?(birds?|species|calls?|songs?|sounds?|detections?|activity"
    r"|vocali[sz]ations?))"
    r"( (heard|detected|recorded|found|present|observed|calling|singing))?\)?\.?"
)
_UNIDENTIFIED = re.compile(
    r"(unknown|unidentified|unid\.?)( .*|\d+)?|unkn?|no ?id|other( (birds?|species))?|birds?"
    r"|inconnue?|unbekannt|indet\.?|.* (spp?|spec|indet)\b\.?( ?\(.*)?|.*\?\)?|\?.*|#.*(!|/a)"
    # A slash between two names, a hybrid, or a tentative identification.
    r"|[^\W\d_][\w '.-]{2,}(/ ?[^\W\d_][\w '.-]{2,})+( \(.*\))?|\D{3,} [x×] \D{3,}|.*\bhybrid\b.*"
    r"|(.* )?cf\.? .*"
)
# No bird's name contains one of these words.
_ARTEFACT_WORDS = _split_words(
    "aeroplane aircraft airplane anthropogenic barking car cars chainsaw dripping drizzle engine "
    "engines environmental fireworks footsteps gunshot gunshots helicopter insects lorry "
    "machinery microphone motorbike mower noise people raining rainy siren speech talking tractor "
    "traffic vehicle vehicles voices windy"
)
# These also occur in birds' names, such as Rain Quail, so they count only without another noun.
_SOUND_WORDS = _ARTEFACT_WORDS | _split_words(
    "background bell bells boat cattle cicada cicadas cow cows cricket crickets dog dogs fly frog "
    "frogs gun hail human insect jet music plane planes pluie rain regen river road sheep static "
    "storm stream thunder tools train truck vent voice water waves wind"
)
_SOUND_MODIFIERS = _split_words(
    "a and church distant faint gust gusts heavy just light loud moderate non of only overhead "
    "passing power running some sound sounds strong vocal whistle"
)
_REMARK_WORDS = _ARTEFACT_WORDS | _split_words(
    "audible certain clear clipped clipping identified ignore inaudible interesting sure uncertain "
    "again battery because cannot can't check corrupt corrupted could distant failed faint file "
    "heard here later likely listen maybe needs not note notes or perhaps poor poss possible "
    "possibly prob probable probably recheck recorder recording something that this too unclear "
    "unsure verify very was were"
)


@lru_cache(maxsize=8192)
def classify_name(name: str) -> NameKind:
    """Return the kind of `name`. Text that matches no rule is a species."""
    key = normalise_key(name)
    if _NOT_SURVEYED.fullmatch(key):
        return NameKind.NOT_SURVEYED
    if not key or _NO_BIRD.fullmatch(key):
        return NameKind.NO_BIRD
    words = set(re.findall(r"[\w']+", key.replace("_", " ")))
    if words & _SOUND_WORDS and words <= _SOUND_WORDS | _SOUND_MODIFIERS:
        return NameKind.OTHER_SOUND
    if _UNIDENTIFIED.fullmatch(key) or words & _REMARK_WORDS:
        return NameKind.UNIDENTIFIED
    return NameKind.SPECIES
