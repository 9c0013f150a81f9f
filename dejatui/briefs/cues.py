"""Wordings that tell what a sentence is for. All are lower case, and matched anywhere unless said."""


def _cues(listed: str) -> tuple[str, ...]:
    return tuple(listed.split("|"))


DECIDING = _cues(
    "decided|decision:|we chose|i chose|settled on|agreed|going with|go with|opted|instead|rather than|"
    "root cause|caused by|because|the cause|the reason|turns out|turned out|the fix|fixed|the problem|"
    "the issue |the bug|workaround|trade-off|recommend|conclusion|ruled out|reverted|didn't work|"
    "did not work|resolved|决定|采用|改用|改为|改成|选择|原因|根因|因为|导致|结论|修复|解决|而不是|決定|"
    "採用|結論|修正|理由|결정|원인|결론"
)
INSTRUCTING = _cues(
    "never |always |must |don't |do not |should |make sure|remember|i want|we want|i prefer|from now on|"
    "no, |only |不要|不能|不许|必须|务必|一定要|记住|禁止|必ず|しないで"
)
VERIFYING = _cues(
    "tests pass|test passes|passed|passing|verified|committed|pushed|merged|通过|已提交|已完成|完了"
)
UNFINISHED = _cues(
    "next step|next:|pick next|todo:|to do:|still need|still fail|still open|clearly open|still missing|"
    "still has to|not yet|remaining work|remains to|left to do|left open|follow up:|follow-up:|"
    "open question|untested|not tested|i haven't|i have not|i didn't run|i did not run|i couldn't|"
    "i could not|wasn't able|blocked on|you'll need|you will need|you need to|want me to|shall i|should i |"
    "would you like|下一步|接下来|待办|尚未|还没|还需|仍需|未完成|遗留|剩余|要不要|是否需要|次のステップ|"
    "残り|未対応|다음 단계"
)
UNFINISHED_OPENINGS = _cues(
    "next|remaining|the remaining|todo|still |follow-up:|follow-ups|future work|known issue|后续|待处理|"
    "今後|outstanding|not done|open "
)
FINISHED = ("no remaining", "nothing remaining", "no todo", "nothing left", "没有遗留", "没有剩余")
NARRATING = _cues(
    "let me |now let|let's |now i|i'll |i will |i'm going|i am going|next, i'll|good|great|perfect|"
    "excellent|you're right|you're absolutely|sure|thanks|i looked|i read |i checked|我查看|我看了|让我|"
    "我来|我先|现在我|好的"
)
"""How a sentence begins that announces work, or is only polite."""

DECISIVE_PHRASES = _cues(
    "decided|we chose|i chose|agreed|settled on|root cause|caused by|turns out|turned out|workaround|"
    "ruled out|from now on|决定|根因|根本原因|结论|改用|決定|結論"
)
"""Rare enough to look up in the index, for what was settled where no turn ends."""

SETTLING = (*DECISIVE_PHRASES, "i recommend", "recommendation", "the fix is", "the fix was", "建议", "原因是")
