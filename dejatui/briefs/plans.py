"""The steps that an agent's own to-do list still had open."""

from dejatui.briefs.page import Entry, clipped, line
from dejatui.briefs.reader import WINDOW, Reader, cited
from dejatui.index import terms

_LISTS = ("todowrite", "todo_write", "write_todos", "update_plan", "todolist", "manage_todo_list")
"""Tools that are given the whole list each time."""
_CREATE, _UPDATE = "taskcreate", "taskupdate"
_STEP_KEYS = ("content", "step", "title", "description", "subject")
_OPEN = {
    "pending": "to do",
    "not-started": "to do",
    "in_progress": "in progress",
    "in-progress": "in progress",
}
_LAST_WORDS = ("summarize", "summarise", "总结")
"""A step that the closing reply itself performs, and so is never ticked."""
_MOST_CALLS, _ANSWERED_WITHIN = 60, 30
_STEP_BYTES = 200


def open_steps(reader: Reader, since: int) -> list[Entry]:
    """A list that was not touched since then has been abandoned, as agents often do on finishing."""
    end = reader.session.messages
    tools = terms.any_of([terms.phrase(name.split("_")) for name in (*_LISTS, _CREATE, _UPDATE)])
    calls = reader.matching(
        terms.restricted(tools, [terms.in_roles(["tool"])]), range(max(end - WINDOW, 0), end)
    )
    if not calls or calls[-1] < since:
        return []
    tasks: dict[str, tuple[int, str, str]] = {}
    states: dict[str, str] = {}
    for position in reversed(calls[-_MOST_CALLS:]):
        tool, _, arguments = reader.text_at(position).partition(" ")
        tool, fields = tool.lower(), _fields(arguments)
        if tool in _LISTS and not (tasks or states):
            return _entries(reader, [(position, *step) for step in _steps(fields, arguments)])
        named = dict(fields)
        subject = named.get("subject", "")
        if tool == _UPDATE and "status" in named:
            states.setdefault(named.get("taskid", ""), named["status"])
        elif tool == _CREATE and (task := _number_given(reader, position, subject)) and task not in tasks:
            tasks[task] = position, subject, states.get(task, "pending")
    return _entries(reader, sorted(tasks.values()))


def _fields(arguments: str) -> list[tuple[str, str]]:
    pairs = (one.partition(": ") for one in arguments.split("\n"))
    return [(key.lower(), value) for key, _, value in pairs if value]


def _steps(fields: list[tuple[str, str]], arguments: str) -> list[tuple[str, str]]:
    """Each with its state. A list is either records, or lines such as `1. [pending] Add a test`."""
    key = next((key for key in _STEP_KEYS if key in dict(fields)), None)
    steps, states = ([value for name, value in fields if name == wanted] for wanted in (key, "status"))
    if steps and len(steps) == len(states):
        return list(zip(steps, states, strict=True))
    marked = (one.partition("[")[2].partition("] ") for one in arguments.split("\n"))
    return [(step, state) for state, _, step in marked]


def _number_given(reader: Reader, call: int, subject: str) -> str:
    """The answer reads `Task #3 created successfully: <subject>`, and may follow other calls."""
    answers = map(reader.text_at, range(call + 1, call + _ANSWERED_WITHIN))
    answer = next((text for text in answers if text.startswith("Task #") and text.endswith(subject)), "")
    return answer.partition("#")[2].partition(" ")[0]


def _entries(reader: Reader, steps: list[tuple[int, str, str]]) -> list[Entry]:
    still_open = [
        (position, step, _OPEN[state])
        for position, step, state in steps
        if step and state in _OPEN and not step.lower().startswith(_LAST_WORDS)
    ]
    return [
        line(
            f"{cited(position)} Plan, {state}:",
            reader.audience.show(clipped(step, _STEP_BYTES)),
            2 / (1 + rank / 4),
        )
        for rank, (position, step, state) in enumerate(still_open)
    ]
