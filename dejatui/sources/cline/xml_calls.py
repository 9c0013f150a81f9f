"""Tool calls that the model wrote as XML in its text, as older Cline and Roo Code asked it to."""

import re
from collections.abc import Iterator

from dejatui.sources.values import Record

_TOOLS = (
    "execute_command read_file write_to_file replace_in_file apply_diff apply_patch insert_content"
    " search_and_replace search_files list_files list_code_definition_names codebase_search browser_action"
    " use_mcp_tool access_mcp_resource ask_followup_question attempt_completion plan_mode_respond"
    " plan_mode_response act_mode_respond new_task new_rule switch_mode fetch_instructions update_todo_list"
    " web_fetch web_search condense summarize_task run_slash_command edit_file thinking"
)
_CALL = re.compile(rf"(?<!`)<({'|'.join(_TOOLS.split())})>")
_PARAMETER = re.compile(r"<(\w+)>")
_FREE_TEXT = ("content", "diff", "args", "result")
"""These can hold their own closing tag, so they end at the last one."""


def split_calls(text: str) -> Iterator[tuple[str, str]]:
    """In order, each tag's name with its inside, and the text between under an empty name."""
    said = search = 0
    unclosed = set()
    while opening := _CALL.search(text, search):
        name, search = opening[1], opening.end()
        end = -1 if name in unclosed else text.find(f"</{name}>", search)
        if end < 0:
            unclosed.add(name)
            continue
        yield "", text[said : opening.start()]
        yield name, text[search:end]
        said = search = end + len(name) + 3
    yield "", text[said:]


def parameters(body: str) -> Record:
    found: Record = {}
    search = 0
    while opening := _PARAMETER.search(body, search):
        name, closing = opening[1], f"</{opening[1]}>"
        end = (body.rfind if name in _FREE_TEXT else body.find)(closing, opening.end())
        if end < 0:
            break
        found[name] = body[opening.end() : end].strip("\n")
        search = end + len(closing)
    return found or {"input": body.strip()}
