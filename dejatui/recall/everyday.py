"""Words that any prompt may hold, whatever its subject. A young index cannot tell that they are common."""

EVERYDAY_WORDS = frozenset(
    """
    able actually add ahead almost already alright always another answer anymore anyone anything anyway app
    apply approach around ask away back bad based best better big bit broke broken bug call cannot case
    change check clean code codebase come comment commit complete continue cool correct couple create
    current currently day different discuss discussed done earlier easy else end enough error even ever every
    everything example explain fail failure feature figure file find fine finish first fix follow forward
    found function get give go going good got great guess happen hello help hey hi idea implement improve
    instead issue job keep kind know last later let like line list little long look lot made make many maybe
    mean method mind morning move name need never new next nice nothing now oh ok okay old one open part
    people perfect place plan please pls possible previous probably problem proceed project properly push put
    question quick quickly read ready real really remember remind remove repo review right run say second
    see seem set show simple since small someone something sorry sound start step still stop stuff suggest
    summarise summarize sure take task tell test thank thanks thing think though thought three time today try
    two understand update use used user using version wait want way week well whether without won work
    wouldn write wrong yeah yep yes yesterday yet
    """.split()  # noqa: SIM905
)

TRADE_WORDS = frozenset(
    """
    agent analysis api arg argument array bool branch build bump cause class cli client com command config
    constant crash data debug default delete dependency description diff direct directory doc docstring
    document empty exception exist export field flag folder format git github handle helper import include
    index input install int investigate item js json key lib lint load local log logic loop main match md
    merge message missing module none null number object option output package parameter pass path pr print
    production pull py python raise readme refactor reference regression regular release rename replace
    request response result return root script server session set setting source split src staging statement
    string support text ts tsx type unit url util value variable warning
    """.split()  # noqa: SIM905
)
"""The vocabulary of any program. They add to a match, and cannot make one."""

EVERYDAY_CHARACTERS = frozenset(
    "的了是在我你他她它们这那个一不也都就还要会能可以吗呢吧啊请帮把给和与或但很再又有没什么怎为看下好谢继续"
)
"""Chinese is compared in pairs of characters, and a pair with one of these spans two words or says little."""


def is_among(word: str, words: frozenset[str]) -> bool:
    """In its plain form or with a regular ending."""
    for ending in ("", "s", "es", "d", "ed", "ing"):
        if word.endswith(ending):
            root = word.removesuffix(ending)
            undoubled = root[:-1] if ending and root[-2:-1] == root[-1:] else root
            if not words.isdisjoint((root, undoubled, root + "e" * (ending == "ing"))):
                return True
    return False
