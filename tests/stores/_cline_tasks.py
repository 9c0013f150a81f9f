"""The transcript that Cline's extension and Roo Code share."""

from tests.stores import MODEL, Turn


def text(content: str) -> dict:
    return {"type": "text", "text": content}


def steps(turn: Turn, edit_tool: str) -> list[tuple[str, dict, str]]:
    diff = f"<<<<<<< SEARCH\n{turn.old}\n=======\n{turn.new}\n>>>>>>> REPLACE"
    error = f"The tool execution failed with the following error:\n<error>\n{turn.edit_error}\n</error>"
    ran = f"Command executed in terminal. Exit code: 3\nOutput:\n{turn.command_output}"
    return [
        ("read_file", {"path": turn.path}, turn.read_output),
        (edit_tool, {"path": turn.path, "diff": diff}, "The content was successfully saved."),
        (edit_tool, {"path": turn.failed_path, "diff": diff}, error),
        ("execute_command", {"command": turn.command}, ran),
        ("attempt_completion", {"result": turn.reply}, ""),
    ]


def messages(turn: Turn, edit_tool: str, xml: bool) -> list[dict]:
    details = text(f"<environment_details>\n<model>{MODEL}</model>\n</environment_details>")
    tag = "user_message" if turn.number else "task"
    said = [("user", [text(f"<{tag}>\n{turn.prompt}\n</{tag}>"), details])]
    thought = (
        text(f"<thinking>{turn.thinking}</thinking>") if xml else {"type": "reasoning", "text": turn.thinking}
    )
    said.append(("assistant", [thought]))
    for number, (name, arguments, output) in enumerate(steps(turn, edit_tool)):
        if xml:
            inner = "".join(f"<{key}>\n{value}\n</{key}>\n" for key, value in arguments.items())
            call, result = (
                text(f"<{name}>\n{inner}</{name}>"),
                [text(f"[{name} for 'x'] Result:"), text(output)],
            )
        else:
            call = {"type": "tool_use", "id": turn.id(number), "name": name, "input": arguments}
            result = [{"type": "tool_result", "tool_use_id": turn.id(number), "content": output}]
        said += [("assistant", [call]), ("user", [*result, details])]
    return [{"role": role, "content": content} for role, content in said]
