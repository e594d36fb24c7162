"""The closed word classes of English directions. No kind of landmark is listed here."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = _words("""
    a an the teh th this that these those another some any each every both several many few your its
    their our my
""")

GOAL_PREPOSITIONS = _words("to toward towards twoards onto into till til until untill for")
PATH_PREPOSITIONS = _words("""
    past over across accross through thru around round along under underneath beneath above between
    beyond up down
""")
PLACE_PREPOSITIONS = _words("""
    at on in by near nearby beside besides alongside behind opposite below atop upon inside outside
    within among amongst amid against infront ontop off of
""")
PREPOSITIONS = (
    GOAL_PREPOSITIONS
    | PATH_PREPOSITIONS
    | PLACE_PREPOSITIONS
    | _words("from with without via before after like as than during")
)

# Base forms. `is_form_of` finds the rest.
MOTION_VERBS = _words("""
    advance aim approach arrive ascend bank bear begin carry circle clear climb come complete
    conclude continue cross cruise descend decend dive drift drop encounter end enter face find
    finish fly follow get glide go halt head hit hold hop hover keep land lift locate look loop
    lower maintain make meet move navigate notice observe orbit overfly pass pause pivot proceed
    procede raise reach remain resume return rise rotate search see seek set settle shift skim skirt
    soar spin spot start stay steer stop sweep swing take takeoff touch travel traverse turn veer
    visit wait walk
""")
VERBS_OF_PASSING = _words("circle clear cross follow orbit overfly pass skim skirt traverse")
VERBS_OF_A_PLACE = VERBS_OF_PASSING | _words("""
    approach climb encounter enter face find hit locate meet notice observe reach see seek spot
    visit
""")
# Their object is more often something done than somewhere to go.
VERBS_OF_A_DEED = _words("""
    add begin complete conclude continue describe do end execute finish gain give have hold lose
    maintain make perform resume set start take trace
""")
# Their object can have a second noun phrase straight after it.
VERBS_OF_NAMING = _words("call consider declare deem designate make")
IRREGULAR_PARTICIPLES = _words("flown gone seen found met made got gotten taken risen come")
SHUNNING_VERBS = _words("avoid ignore skip leave left exit depart disregard")

# What follows these describes the thing before them.
DESCRIBING_WORDS = _words("""
    with without that that's which whose where featuring features has having characterized
    characterised distinguished notable known marked topped compared relative like as than including
""")
STATE_VERBS = _words("""
    is are was were be been being stands sits lies appears looms comes marks rises runs awaits has
    have had will would should can could must may might shall do does need needs want
    becomes begins crosses disappears emerges ends fades falls fills gets goes grows looks makes
    passes peeks pokes pops recedes seems serves shows shrinks slides slips starts vanishes waits
""")
NEGATIONS = _words("without not don't dont never instead rather")

PRONOUNS = _words("""
    i me we us you u it them they there here itself yourself one ones what who you'll you're you've
    it's there's that's we'll i'd let's
""")
CONJUNCTIONS = _words("and or but then so when once while whilst if where which whose because")
ADVERBS = _words("""
    again ahead about afterward afterwards all almost already also anticlockwise away back backward
    backwards clockwise counterclockwise downward downwards even finally forth forward forwards
    further farther halfway immediately instead just later now only onward onwards out overhead
    please sideways soon still straight thereafter together too twice upward upwards yet
""")
# Adverbs or parts of a preposition, except inside a noun phrase: "next to", "the next tower".
ADJECTIVE_ADVERBS = _words("""
    adjacent close closer closest due east far first hard high higher last left level little low
    more much nearest next north northeast northwest parallel prior right second sharp slight slow
    south southeast southwest third very visible west
""")

COLOURS = _words("""
    amber beige black blue bronze brown cream crimson cyan gold golden gray green grey maroon navy
    orange pink purple red scarlet silver tan teal turquoise violet white yellow
""")
ADJECTIVES = COLOURS | _words("""
    big bright broad circular curved dark flat giant great grand high huge large light little long
    low massive medium modern narrow new old open pale rectangular round short slender slim small
    square tall thin tiny wide
""")
NUMBERS = _words("""
    one two three four five six seven eight nine ten twelve fifteen twenty thirty forty fifty sixty
    seventy eighty ninety hundred half quarter
""")
# They say that a thing is not the one just named.
OTHERNESS = _words("another other next second third fourth fifth different following similar")

# Nouns that look like verbs, alone or after the word that is given with them.
VERB_LIKE_NOUNS = _words("""
    building awning ceiling clearing dwelling fencing hoarding housing opening parking railing
    scaffolding seating siding painting
""")
COMPOUNDS = frozenset(
    tuple(pair.split("_"))
    for pair in _words("""
        bus_stop tram_stop truck_stop high_rise low_rise mid_rise over_pass under_pass ski_lift
        traffic_circle stone_circle river_bank zebra_crossing pedestrian_crossing level_crossing
        railway_crossing road_crossing parking_spot dead_end stop_sign cross_walk side_walk
    """)
)

# Heads of phrases that name no thing: places relative to something else, measures and motions.
NOT_THINGS = _words("""
    left right front back rear top bottom side end middle edge corner foot tip north south east west
    direction heading bearing way route position location place spot destination goal target start
    stop finish vicinity view sight distance height altitude elevation level floor storey story
    degree metre meter m km feet ft yard mile step second minute moment time while bit little lot
    turn u-turn move speed pace flight journey trip mission task leg ascent descent climb landing
    takeoff approach air sky drone camera o'clock angle one size colour color hue shape style half
    rest landmark waypoint thing order sequence treetop horizon
""")
# What is done, said, measured or felt, and so has no place either.
ABSTRACT_NOUNS = _words("""
    amount arc arrival attempt beat beeline break breath breather care chance change check
    checkpoint couple curve day deal detour dip drop effort errand eye fraction glance glimpse halt
    hint hop hover hurry idea job length look loop maneuver manner manoeuvre margin mind momentum
    notch objective pause peek plan plenty power progress purpose reach run rush search smidge spell
    spin standstill stretch survey sweep tad throttle thrust touch touchdown tour trajectory try
    wait zigzag
""")
ABSTRACT_ENDINGS = ("tion", "sion", "ment", "ness", "ance", "ence", "ity")
THINGS_WITH_ABSTRACT_ENDINGS = _words("""
    advertisement ambulance apartment attraction basement battlement business construction
    development embankment encampment entrance equipment escarpment establishment excavation
    extension facility fence formation fortification foundation installation institution
    intersection junction mansion monument ornament parliament pavement plantation reception
    residence section settlement station substation tenement university vegetation
""")
# After "the" and alone, they are the drone or a part of it.
THE_DRONE = _words("aircraft copter craft machine motor nose quad quadcopter rotor uav")
# Alone or before "of", they are a part of some other thing.
PARTS = _words("roof rooftop entrance door face facade façade peak summit surface")
# Things, unless they are counted.
MEASURES = _words("block lot yard")
# Things only with a name of their own: not "the main road" or "the centre", but "a sports centre".
VAGUE_PLACES = _words("""
    road street ground path lane avenue roadway pavement sidewalk city town area centre center
    course point unit base line
""")
# They may stand for whatever was named last.
GENERIC_NOUNS = _words("structure object")


def singular(word: str) -> str:
    """Return a word without its plural ending. It serves to compare words, not to show them."""
    if word.endswith(("ches", "shes", "sses", "xes")):
        return word[:-2]
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word if word.endswith("ss") else word.removesuffix("s")


def is_form_of(word: str, verbs: frozenset[str]) -> bool:
    """Say whether a word is one of these verbs, bare or ending in -ing or -ed."""
    if word in verbs:
        return True
    for ending in ("ing", "ed"):
        stem = word.removesuffix(ending)
        if stem != word and not verbs.isdisjoint({stem, stem + "e", stem[:-1]}):
            return True
    return False


def is_motion(word: str) -> bool:
    """Say whether a word can be a verb of moving, stopping or finding."""
    return word in IRREGULAR_PARTICIPLES or is_form_of(word, MOTION_VERBS)


def is_number(word: str) -> bool:
    """Say whether a word is a number, with or without a unit: "ninety", "20", "20m"."""
    return word in NUMBERS or (word[:1].isdigit() and "-" not in word)
