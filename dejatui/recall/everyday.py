"""Words that any prompt may hold, whatever its subject. A young index cannot tell that they are common."""

_EVERYDAY_WORDS = frozenset(
    """
    able actually add ago ahead almost already alright always another answer anymore anyone anything anyway
    app apply approach aren around asap ask away back bad based best better big bit broke broken btw bug call
    cannot cant case change check clean code codebase come comment commit complete conclude conclusion
    continue cool correct couldn couple create current currently day decide decision didnt different discuss
    discussed doesnt done dont earlier easy else end enough error even ever every everything example explain
    fail failure feature figure file find fine finish first fix follow foo forward found function fyi get give
    go going good got great guess hadn haha happen hasn hello help hey hi idea imo implement improve instead
    isnt issue job keep kind know last later learn let lgtm like line list little lol long look lot made make
    many maybe mean mention method mind morning move name need never new next nice nothing now oh ok okay old
    one open part people perfect place plan please pls plz possible previous probably problem proceed project
    properly push put question quick quickly read ready real really recall remember remind remove repo review
    right run say second see seem set shouldn show simple since small solution solve someone something sorry
    sound start step still stop stuff suggest summarise summarize sure take talk task tell test thank thanks
    thing think though thought three thx time today try two understand update use used user using version wait
    want way week well weren whether without woah won wont work wouldn write wrong wtf xxx xyz yay yeah yep
    yes yesterday yet yup
    """.split()  # noqa: SIM905
)

_TRADE_WORDS = frozenset(
    """
    agent analysis api arg argument array async bool branch build bump cargo cause class cli client com
    command config constant crash css ctx data debug default delete dependency deps description dev diff dir
    direct directory doc docstring document empty enum env eslint exception exist export field flag folder
    format func git github handle helper html http https import include index input install int investigate
    item javascript jest jpg js json key lib lint linter load local log logic loop main match md merge message
    missing module none npm npx null number object option output package parameter params pass path pip png
    pnpm pr pre print production pull py pytest python raise readme refactor reference regression regular
    release rename replace request response result return root script server session set setting source split
    sql src staging statement stderr stdout string support svg text todo toml ts tsc tsx txt type typescript
    unit url util value variable warning www yaml yarn yml
    """.split()  # noqa: SIM905
)
"""The vocabulary of any program. They add to a match, and cannot make one."""

_EVERYDAY_CHARACTERS = frozenset(
    "的了是在我你他她它们这那个一不也都就还要会能可以吗呢吧啊请帮把给和与或但很再又有没什么怎为看下好谢继续"
)
"""Chinese is compared in pairs of characters, and a pair with one of these spans two words or says little."""


def is_everyday(word: str) -> bool:
    return _is_among(word, _EVERYDAY_WORDS) or not _EVERYDAY_CHARACTERS.isdisjoint(word)


def is_of_the_trade(word: str) -> bool:
    return _is_among(word, _TRADE_WORDS)


def says_little(word: str) -> bool:
    return is_of_the_trade(word) or is_everyday(word)


def _is_among(word: str, words: frozenset[str]) -> bool:
    """In its plain form or with a regular ending."""
    for ending in ("", "s", "es", "d", "ed", "ing"):
        if word.endswith(ending):
            root = word.removesuffix(ending)
            undoubled = root[:-1] if ending and root[-2:-1] == root[-1:] else root
            if not words.isdisjoint((root, undoubled, root + "e" * (ending == "ing"))):
                return True
    return False
