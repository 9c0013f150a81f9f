from pathlib import Path

from tests.stores import MODEL, Store, Turn, write_bytes


def block(turn: Turn) -> str:
    return f"<<<<<<< SEARCH\n{turn.old}\n=======\n{turn.new}\n>>>>>>> REPLACE"


def notices(*texts: str) -> str:
    return "".join(f"> {line}  \n" for text in texts for line in text.split("\n"))


def exchange(turn: Turn) -> str:
    name, frozen = Path(turn.path).name, Path(turn.failed_path).name
    failure = f"## SearchReplaceNoExactMatch: This SEARCH block failed to exactly match lines in {frozen}"
    return (
        f"\n#### /add {name}  \n{notices(f'Added {name} to the chat')}\n#### {turn.prompt}  \n\n"
        f"<thinking-content-7bbe>\n{turn.thinking}\n</thinking-content-7bbe>\n\n"
        f"{frozen}\n```python\n{block(turn)}\n```\n\n"
        + notices("# 1 SEARCH/REPLACE block failed to match!", failure, block(turn), turn.edit_error)
        + f"\n{name}\n```python\n{block(turn)}\n```\n\n{turn.reply}\n\n"
        + notices("Tokens: 110 sent, 3 cache write, 7 cache hit, 20 received.", f"Applied edit to {name}")
        + f"\n#### /run {turn.command}  \n{notices(turn.command_output)}"
    )


def write(home: Path, turns: list[Turn]) -> None:
    started = turns[0].iso[:19].replace("T", " ")
    banner = notices("Aider v0.86.1", f"Main model: {MODEL} with diff edit format")
    text = f"\n# aider chat started at {started}\n\n{banner}" + "".join(map(exchange, turns))
    write_bytes(Path(turns[0].folder, ".aider.chat.history.md"), text.encode())


STORES = [
    Store(
        "aider",
        "markdown",
        write,
        ["aider", "--restore-chat-history"],
        lacks=("id", "title", "message times", "outputs", "command outcomes", "exit codes"),
        environment=(("DEJA_AIDER_ROOTS", "~/work"),),
    )
]
