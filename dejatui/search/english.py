"""What the close tier knows of English, beyond the stemmer."""

STOP_WORDS = frozenset(
    """
    a about above after again all also am an and any are as at be because been before being below between
    both but by can could d did didn do does doesn doing don down during each few for from further had has
    have having he her here hers herself him himself his how i if in into is isn it its itself just ll m may
    me might more most much my myself no nor not of off on once only or other our ours out over own re s
    same shall she should so some such t than that the their theirs them themselves then there these they
    this those through to too under until up us ve very was wasn we were what when where which while who
    whom whose why will with would you your yours yourself
    """.split()  # noqa: SIM905
)
"""Left out of a question, since they say nothing of its subject."""

_IRREGULAR = """
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, child
    children, choose chose chosen, come came, draw drew drawn, drive drove driven, fall fell fallen, feel
    felt, find found, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went
    gone, grow grew grown, hang hung, hear heard, hide hid hidden, hold held, index indices, keep kept, know
    knew known, leave left, lose lost, make made, mean meant, meet met, overwrite overwrote overwritten, pay
    paid, rebuild rebuilt, rewrite rewrote rewritten, run ran, say said, see saw seen, sell sold, send sent,
    sleep slept, speak spoke spoken, spend spent, stick stuck, take took taken, teach taught, tell told,
    think thought, throw threw thrown, understand understood, win won, write wrote written
"""


def irregular_forms(word: str) -> list[str]:
    """The word's family, its plain form first, if it has forms that no stemmer connects."""
    if word not in _IRREGULAR:
        return []
    return next((family for family in map(str.split, _IRREGULAR.split(",")) if word in family), [])
