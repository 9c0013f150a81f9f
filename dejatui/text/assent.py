"""Prompts that only greet or agree."""

_OPENINGS = (
    "yes|yep|yeah|ok|sure|go |do it|do that|let's do|continue|proceed|keep going|just keep|please do|thank|"
    "sounds good|lgtm|hello|hey|great|perfect|wow|nice|好|可以|继续|是的|对|行|嗯|谢谢|你好|はい|お願い|"
    "続け"
)
_SLIGHTEST, _SLIGHT = 5, 26


def is_slight(prompt: str, size: int) -> bool:
    """A greeting or a go-ahead, which names no task. Its size is in bytes."""
    return size <= _SLIGHTEST or (size <= _SLIGHT and prompt.lower().startswith(tuple(_OPENINGS.split("|"))))
