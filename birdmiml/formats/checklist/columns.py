"""Checklist column roles, as regular expressions for the output of `normalise_heading`."""

_UNIT = r"( (in )?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|local|utc|(h+ )?mm( ss)?|hhmm))?"
_PREFIX = r"((t|time|min|minute|sec|second|count|survey|window|segment|span|clip) )?"
_ID = r"( ?(name|id|code|no|number))?"
_FLAG = r"( y n| yes no| 1 0| 0 1)?"

SPECIES_COLUMN_ROLE = "species column"

# A heading gets the first role that matches it.
ROLES = {
    "file": r"(audio|sound|wav|source|in|input|begin)? ?(file|recording|clip)s? ?(name|id|path)?"
    r"|name of (the )?(file|recording)|(begin |full |relative )?path|audio|wav"
    r"|fichier|datei(name)?|aufnahme|archivo|arquivo|bestand|enregistrement",
    "seen species": r"(species|birds) (only )?seen( only)?|seen( only)? (species|birds)",
    "species": r"(bird |target )?(species|spp?|taxon|taxa|birds?|labels?)"
    r"( ?(name|list|code|id|heard|present|detected|recorded|observed|seen)s?)?( ?\d+)?"
    r"|(specific |species )?epithet|primary label|list of (species|birds)"
    r"|(alpha|bto|aou) code|esp[eè]ces?|art(en)?|especies?|soort(en)?",
    "common": r"(common|english|vernacular)( ?names?)?",
    "scientific": r"(scientific|latin|sci)( ?names?)?",
    "others": r"(other|additional|background|secondary) (species|birds|labels)",
    "genus": r"genus( name)?|gattung|g[eé]nero",
    "corrected": r"manual id|(correct(ed)?|true|actual|verified) (species|name|label|id)",
    "site": rf"(site|location|locality|station|point|plot|place|lieu|standort|sitio){_ID}",
    "folder": rf"(folder|directory|recorder|device|aru){_ID}",
    "date": r"(survey |visit |count |start |observation |event )?(date|datum|fecha)( ?time)?"
    r"( (dd|mm|yy|yyyy))*|time ?stamp",
    "start": rf"{_PREFIX}(start|begin|from|d[eé]but)( ?(time|offset))?{_UNIT}|offset{_UNIT}",
    "time": rf"(time( of day| started| observations started)?|heure|uhrzeit|zeit|hora){_UNIT}",
    "end": rf"{_PREFIX}(end|stop|finish|to|fin|ende)( ?(time|offset))?{_UNIT}",
    "span": rf"(span|range|minute range){_UNIT}",
    "duration": rf"(count |survey )?(duration|length|dur[eé]e|dauer){_UNIT}|min(ute)?s|seconds",
    "interval": r"(time |detection |count )?(interval|bin)( min)?|detection time",
    "count": r"(max |individual |observation )?count|n|number( of (birds|individuals))?"
    r"|abundance|individuals|how many"
    r"|anzahl|nombre|effectif",
    "present": r"present|presence|detected",
    "heard": r"(detection |was )?(heard|audible|aural)( y n| count)?",
    "seen": r"(detection |was |only )?(seen|visual(ly)?)( only)?( y n| count)?",
    "detection": r"(detection|detect|det|obs(ervation)?|id) (type|method|cue|mode|code)|detection"
    r"|cue( type)?|(how|type of) (detected|detection)|(heard|seen|aural|visual) (or )?"
    r"(heard|seen|aural|visual)( both)?",
    "complete": r"all (obs|species|birds) (reported|listed|recorded|identified)"
    r"|(is |(check)?list (is )?)?(complete(d|ness)?|exhaustive|full)"
    rf"( (check|species )?list)?{_FLAG}",
    "checked": rf"(is |was )?(checked|surveyed|listened( to)?|done|processed|analy[sz]ed){_FLAG}",
    "verified": r"(is |was |manual(ly)? |human |expert |id )?(verified|verification|validated"
    r"|validation|valid|confirmed|correct|accepted|reviewed|true positive|tp|vérifié|validé"
    rf"|geprüft)( status| id| result)?{_FLAG}",
    "confidence": r"((id|detection|birdnet|max|identification) )?(conf|confidence|certainty|prob"
    r"|probability|score)( (score|level|value|0 1|percent))?",
    # Only the user assigns this role: the heading is a species and its cells are presence values.
    SPECIES_COLUMN_ROLE: r"(?!)",
    # Metadata headings, which are excluded when each species has a column.
    "other": r"(notes?|comments?|remarks?|observers?|surveyor|weather|wind|rain|clouds?|temp"
    r"|temperature|humidity|noise|habitat|lat|latitude|lon|long|longitude|elevation|altitude"
    r"|easting|northing|totals?|sum|richness|visit|round|year|month|day|hour|id|row|index|fold"
    r"|score|confidence|quality|checked|verified|sample rate|channel|distance|protocol|unnamed"
    r"|obs|bft|sky|sun|sunny|moon|fog|frost|precip|cloudy|water|tide|traffic|insects?|initials"
    r"|recordist|annotator|listener|rating|rep|period|session|doy|julian|yday|aspect|slope|canopy"
    r"|treatment|block|grazing|usable|utm|wetter|météo|meteo|nuages|bewölkung|viento|lluvia)"
    r"( (by|speed|cover|level|c|m|mm|km|hz|id|no|number|name|species|birds|count|beaufort|\d+))*"
    r"|(n|no|num|number)( of)? (species|spp)|species (count|total|richness)"
    r"|(.* )?(temp|\w*temperatur[ae]?|température|weather|wind|windspeed|beaufort|rainfall"
    r"|precip(itation)?|humidity|pressure|visibility|oktas|cover|observers?|surveyors?|noise"
    r"|disturbance|effort|battery|voltage|gain|elevation|altitude|distance|height|depth"
    r"|week|season|replicate|transect|percent|mm|km|kmh|mph|db|bft"
    r"|index|level|scale|sunrise|sunset|phase)( .*)?",
}
NAME_ROLES = ("species", "common", "scientific")
# The roles that identify the audio of a row.
KEY_ROLES = ("file", "site", "folder", "date")
