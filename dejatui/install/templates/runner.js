// Written by `dejatui install`. Once you edit this file, install and uninstall leave it alone.
import { execFile } from "node:child_process";

const PROGRAM = @COMMAND@;

// Resolves to the text for the model, which is empty when there is none or anything goes wrong.
function hook(words, payload) {
  return new Promise((resolve) => {
    const [program, ...rest] = [...PROGRAM, "hook", ...words, "--format", "text"];
    const child = execFile(program, rest, { timeout: 5000 }, (error, output) => resolve(error ? "" : output.trim()));
    // A hook that has stopped reading may still answer.
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  }).catch(() => "");
}

