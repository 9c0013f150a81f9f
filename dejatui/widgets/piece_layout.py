"""How each piece of a conversation looks."""

from rich.text import Text

from dejatui.model import CALL_ROLES, Message
from dejatui.search.matchers import Matcher
from dejatui.text.labels import counted, speaker
from dejatui.widgets.code import coloured
from dejatui.widgets.conversation import RELATIVES, REPLAYED, Conversation, Piece, fits_its_fold
from dejatui.widgets.diff import coloured_diff, path_at_end
from dejatui.widgets.markdown import markdown_lines
from dejatui.widgets.summaries import outcome, summary
from dejatui.widgets.typeset import (
    LABEL_WIDTH,
    fitted,
    highlighted,
    hung,
    label,
    matched_words,
    role_ink,
    wrapped,
)

_INDENT = " " * LABEL_WIDTH


def lay_out(conversation: Conversation, piece: Piece, width: int, matcher: Matcher) -> list[Text]:
    """At least one line."""
    if piece.form == "banner":
        return [fitted(_banner(conversation, piece.position), width)]
    message = conversation.message(piece.position)
    if message is None or piece.form == "gap":
        return [Text()]
    name = label(speaker(message.role, conversation.session), role_ink(message.role))
    width -= LABEL_WIDTH
    if piece.form == "fold":
        return [Text.assemble(name, _fold(conversation, piece.position, message, width, matcher))]
    source = conversation.text_of(piece)
    if piece.form == "prompt":
        bar = Text("┃ ", "user")
        lines = hung(wrapped(highlighted(Text(source, "strong"), matcher), width - 2), bar, bar)
    elif message.role == "assistant":
        lines = markdown_lines(source, width, matcher) if piece.form == "markdown" else []
        # Rendering removes backticks and the like, which may be the very thing that was searched for.
        if not lines or (not any(map(matched_words, lines)) and matcher.spans(source)):
            lines = wrapped(highlighted(source, matcher), width)
    elif piece.form == "diff":
        path = path_at_end(conversation.text_of(piece._replace(start=0, end=piece.start)))
        rows = highlighted(coloured_diff(source, path), matcher).split(allow_blank=True)
        # The rest of a wrapped line has no sign, and must not pass for context.
        carried = Text(_INDENT + "↪  ", "muted")
        return [line for row in rows for line in hung(wrapped(row, width - 3), _INDENT + "  ", carried)]
    else:
        ink = "muted" if piece.form == "aside" else ""
        text = coloured(source, "bash") if piece.form == "command" else Text(source, ink)
        margin = Text(_INDENT + ("│ " if piece.form == "output" else "  "), "muted")
        return hung(wrapped(highlighted(text, matcher), width - 2), margin, margin)
    return hung(lines, _INDENT if piece.start else name, _INDENT)


def _fold(conversation: Conversation, entry: int, message: Message, width: int, matcher: Matcher) -> Text:
    is_open, is_call = conversation.is_open(entry), message.role in CALL_ROLES
    answer = conversation.result_of(entry) if is_call else None
    result = answer[1] if answer else None
    line = summary(message, conversation.session, result) or Text("(empty)", "muted")
    is_whole = is_open and fits_its_fold(message, width + LABEL_WIDTH)
    # Where the whole text follows, its matches are marked there and not twice.
    repeats = is_open and not is_whole
    if repeats and message.text and not is_call:
        line = Text()
    line = highlighted(message.text if is_whole else line, Matcher() if repeats else matcher)
    if not is_call or (repeats and message.role != "edit"):
        line.stylize_before("muted")
    ending = outcome(result if is_call else message)
    room = width - 2 - (ending.cell_len + 2 if ending else 0)
    return Text.assemble((_arrow(is_open), "muted"), fitted(line, room), "  " if ending else "", ending)


def _banner(conversation: Conversation, entry: int) -> Text:
    session, parent = conversation.session, conversation.parent
    if entry == RELATIVES:
        parts = [counted(len(conversation.subagents), "subagent")] if conversation.subagents else []
        if parent:
            parts.append(f"{'subagent' if session.subagent else 'fork'} of: {parent.title}")
        return Text(f"→ {' · '.join(parts)}", "call")
    if entry == REPLAYED:
        words = f"{counted(conversation.replayed, 'message')} replayed from the session this was forked from"
    else:
        words = f"{counted(session.withdrawn, 'message')} withdrawn by a rewind"
    return Text(_arrow(conversation.is_open(entry)) + words, "call")


def _arrow(is_open: bool) -> str:
    return "▾ " if is_open else "▸ "
