"""`blame`: its counts against the generated truth, and its speed as a whole process."""

import json
import os
import shutil
import subprocess
from contextlib import chdir
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.bench import Home, report
from benchmarks.searching import time_against_floor
from dejatui.blame.credits import timeline_of
from dejatui.blame.timeline import resolve
from dejatui.index.library import Library

_RUNS = 31
_FILES_COMMITTED = 5


def measure(home: Home, programs: Path, seed: int) -> None:
    edits, against_floor = home.truth["edits"], partial(time_against_floor, home, programs)
    paths = Random(seed).choices(sorted(edits), k=_RUNS)
    against_floor("`blame` as a process: any file", [["blame", "--json", path] for path in paths], 1.75)
    most = max(edits, key=lambda path: sum(edits[path].values()))
    what = f"`blame` as a process: the most edited file, {sum(edits[most].values()):,} edits"
    against_floor(what, [["blame", "--json", most]] * _RUNS, 1.75)
    against_floor("The same with `--all`", [["blame", "--json", "--all", most]] * _RUNS, None)
    of_commits(home, programs, seed)

    home.enter()
    right = len(edits) - len(miscounted(Library(), edits))
    report(
        "Files whose edits blame counts rightly", f"{right:,} of {len(edits):,}", "all", right == len(edits)
    )


def of_commits(home: Home, programs: Path, seed: int) -> None:
    """In a home of its own, which links to the history and adds a repository with two sessions."""
    own = Home(home.scratch / "commits/history", home.scratch / "commits/scratch")
    shutil.copytree(home.history, own.history, copy_function=os.symlink)
    try:
        project = own.history / "project"
        commits = _two_commits(own, project, seed)
        own.run([programs / "dejatui", "index"])
        with chdir(project):
            for evidence, sha in commits.items():
                command = ["blame", "--json", "--commit", sha]
                answer = subprocess.check_output([programs / "dejatui", *command], env=own.environment)
                found = json.loads(answer)["evidence"]
                report(f"`blame --commit`: the evidence for {sha[:7]}", found, evidence, found == evidence)
                what = f"`blame --commit` as a process: by {evidence}"
                time_against_floor(own, programs, what, [command] * _RUNS, 1.75)
    finally:
        shutil.rmtree(own.history.parent)


def _two_commits(home: Home, project: Path, seed: int) -> dict[str, str]:
    """By their evidence: one that holds a session's edits, and one that a session made."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", project, "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
        return subprocess.check_output(command, env=home.environment, text=True)

    def commit(subject: str) -> str:
        git("add", ".")
        return git("commit", "-m", subject)

    def record(name: str, calls: list[tuple[str, dict, str]]) -> None:
        head = {"cwd": str(project), "timestamp": "2020-01-01T00:00:00Z"}
        records = [
            head | {"type": role, "message": {"role": role, "content": [block]}}
            for number, (tool, arguments, output) in enumerate(calls)
            for role, block in (
                ("assistant", {"type": "tool_use", "id": str(number), "name": tool, "input": arguments}),
                ("user", {"type": "tool_result", "tool_use_id": str(number), "content": output}),
            )
        ]
        path = home.history / f".claude/projects/{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(one) + "\n" for one in records))

    project.mkdir()
    git("init", "--quiet")
    paths = [project / f"part{number}.py" for number in range(_FILES_COMMITTED)]
    before = [f"value{number} = load({number})\n" for number in range(300)]
    for path in paths:
        path.write_text("".join(before))
    record("project/committer", [("Bash", {"command": "git commit -m Start"}, commit("Start"))])
    edits = []
    for path in paths:
        for old in Random(seed).sample(before, 10):
            new = old.replace("load", "fetch")
            path.write_text(path.read_text().replace(old, new))
            edits.append(("Edit", {"file_path": str(path), "old_string": old, "new_string": new}, "Done."))
    record("project/editor", edits)
    commit("Fetch")
    return dict(zip(("edits", "output"), git("rev-list", "HEAD").split(), strict=True))


def miscounted(library: Library, edits: dict[str, dict[str, int]]) -> list[str]:
    def counts(path: str) -> dict[str, int]:
        credits = timeline_of(library, resolve(library, path)).credits
        return {credit.session.session_id: credit.edits for credit in credits}

    return [path for path, expected in edits.items() if counts(path) != expected]
