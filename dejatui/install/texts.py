"""The files that are ours whole: the skill, the `/deja` command and the plug-ins."""

import json
import shlex
from importlib.resources import files

_SUMMARY = "Search earlier coding sessions"


def skill(program: list[str]) -> str:
    return _template("SKILL.md").replace("@PROGRAM@", shlex.join(program))


def command(program: list[str], form: str) -> str:
    """`form` is `markdown` with `$ARGUMENTS`, `braces` with `{{args}}`, `toml`, or `plain`."""
    arguments = {"markdown": "$ARGUMENTS", "plain": "the words that follow this command."}.get(
        form, "{{args}}"
    )
    body = _template("command.md").replace("@ARGUMENTS@", arguments).replace("@PROGRAM@", shlex.join(program))
    if form == "toml":
        return f'description = "{_SUMMARY}"\nprompt = {json.dumps(body, ensure_ascii=False)}\n'
    return body if form == "plain" else f"---\ndescription: {_SUMMARY}\n---\n\n{body}"


def plugin(program: list[str], agent: str) -> str:
    return _template("runner.js").replace("@COMMAND@", json.dumps(program)) + _template(f"{agent}.js")


def _template(name: str) -> str:
    return (files("dejatui.install") / "templates" / name).read_text(encoding="utf-8")
