"""What the guards know about English words. The lists are model-written, and hold lower-case forms."""

from collections import defaultdict

import regex

from ..text.tokenization import Tokenizer

LARGE_VOCABULARY = 20_000  # pieces; a vocabulary of this size has one piece for each common word


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the")
AUXILIARIES = _words(
    """be am is are was were been being have has had having do does did done doing will would shall should can could
    may might must ca wo sha 's 're 've 'll 'd 'm"""
)
NEGATIONS = _words("not n't no never none nobody nothing nowhere neither nor without unless hardly scarcely barely")
# Prepositions, connectives and adverbs of degree, which correct prose often leaves to the writer's choice.
LINKING_WORDS = _words(
    """about across along among amongst around as at away back between by despite down during for from in inside into
    like near of off on onto out over per regarding since through throughout till to toward towards under until up upon
    via with within and or but so because although though while whereas if that which then also yet however therefore
    thus moreover furthermore besides even very really just still already own"""
)
_DETERMINERS_AND_PRONOUNS = _words(
    """this that these those some any each every all both either another other others such much many more most few
    little lot lots several same one ones i me my mine myself you your yours yourself yourselves he him his himself she
    her hers herself it its itself we us our ours ourselves they them their theirs themselves oneself someone somebody
    something somewhere anyone anybody anything anywhere anymore everyone everybody everything everywhere who whom whose
    what when where why how whether whoever whatever whenever wherever there here"""
)
_LIGHT_WORDS = _words(
    """get gets got gotten getting make makes made making take takes took taken taking give gives gave given giving go
    goes went gone going come comes came coming put puts putting let lets become becomes became becoming say says said
    saying tell tells told telling people person thing things way time amount number whole etc than too ago ever
    well good"""
)
# The words that learners most often get wrong, and that a correction may add, drop or swap for one another.
FUNCTION_WORDS = ARTICLES | AUXILIARIES | NEGATIONS | LINKING_WORDS | _DETERMINERS_AND_PRONOUNS | _LIGHT_WORDS
NUMBERS = _words(
    """zero two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion
    dozen half twice second third fourth fifth sixth seventh eighth ninth tenth"""
)
# Words that show number, by which a subject, its determiner and its verb agree.
AGREEING = _words(
    """a an this these that those each every all much many another other others it its they them their itself
    themselves he she his her am is are was were has have does do 's 're 've people person children child men man women
    woman"""
)

_IRREGULAR_FORMS = """
    arise/arose/arisen bear/bore/born/borne begin/began/begun bend/bent bind/bound bite/bit/bitten bleed/bled
    blow/blew/blown break/broke/broken breed/bred bring/brought build/built buy/bought catch/caught choose/chose/chosen
    deal/dealt die/dying/dead/death dig/dug draw/drew/drawn drink/drank/drunk drive/drove/driven eat/ate/eaten
    fall/fell/fallen feed/fed feel/felt fight/fought find/found flee/fled fly/flew/flown/flies forbid/forbade/forbidden
    forget/forgot/forgotten forgive/forgave/forgiven freeze/froze/frozen grow/grew/grown hang/hung hear/heard
    hide/hid/hidden hold/held keep/kept know/knew/known lay/laid lead/led leave/left lend/lent lie/lay/lain/lying
    light/lit lose/lost/loss mean/meant meet/met pay/paid ride/rode/ridden ring/rang/rung rise/rose/risen/raise run/ran
    see/saw/seen seek/sought sell/sold/sale send/sent shake/shook/shaken shine/shone shoot/shot sing/sang/sung/song
    sink/sank/sunk sit/sat/seat sleep/slept slide/slid speak/spoke/spoken/speech spend/spent spin/spun stand/stood
    steal/stole/stolen stick/stuck strike/struck swear/swore/sworn sweep/swept swim/swam/swum swing/swung teach/taught
    tear/tore/torn think/thought throw/threw/thrown wake/woke/woken wear/wore/worn weep/wept win/won write/wrote/written
    become/became come/came get/got/gotten give/gave/given go/went/gone make/made say/said take/took/taken tell/told
    do/did/done have/has/had awake/awoke/awoken cling/clung creep/crept dwell/dwelt fling/flung grind/ground kneel/knelt
    shrink/shrank/shrunk spit/spat spring/sprang/sprung sting/stung stink/stank/stunk stride/strode strive/strove
    swell/swollen tread/trod/trodden weave/wove/woven wind/wound wring/wrung person/people penny/pence ox/oxen
    child/children foot/feet goose/geese life/lives/live/alive man/men mouse/mice tooth/teeth woman/women
    bad/badly/worse/worst good/well/better/best far/farther/further/furthest less/fewer/least/fewest high/height
    long/length strong/strength deep/depth wide/width hot/heat
"""
_FAMILIES: dict[str, set[str]] = defaultdict(set)
for _family in _IRREGULAR_FORMS.split():
    for _form in _family.split("/"):
        _FAMILIES[_form].add(_family)

_ENDING = regex.compile(r"(?<=..)(?:ies|ied|ier|iest|ily|ing|ed|es|er|est|ly|s|e|y)$")
_DOUBLED_END = regex.compile(r"(.)\1$")


def stem_of(word: str) -> str:
    """The word without a regular ending, such as -s, -ed or -ing."""
    return _ENDING.sub("", word)


def _stems(word: str) -> set[str]:
    """What the word may be a form of: itself, itself without an ending, and its families of irregular forms."""
    stem = stem_of(word)
    stems = {word, stem, _DOUBLED_END.sub(r"\1", stem)}
    families = [_FAMILIES.get(form, set()) for form in (*stems, stem + "e")]
    return stems.union(*families)


def are_forms_of_one_word(first: str, second: str) -> bool:
    """Whether two lower-case words differ only in inflection, like "buy", "bought" and the learner's "buyed"."""
    return not _stems(first).isdisjoint(_stems(second))


def knows_words(tokenizer: Tokenizer) -> bool:
    """Whether the vocabulary is large enough to tell common words from rare ones."""
    return len(tokenizer.symbols) >= LARGE_VOCABULARY and len(tokenizer.encode("a word")) == 2


def is_rare(word: str, tokenizer: Tokenizer) -> bool:
    """Whether a large vocabulary has no single piece for the word in small letters. A small one can't tell."""
    return knows_words(tokenizer) and len(tokenizer.encode(f"a {word.lower()}")) > 2
