export default function (pi) {
  let compacted = false;

  const about = ({ cwd, sessionManager }) => ({
    cwd,
    session_id: sessionManager.getSessionId(),
    transcript_path: sessionManager.getSessionFile(),
  });

  pi.on("before_agent_start", async ({ prompt }, context) => {
    const digest = compacted ? await hook(["start"], { ...about(context), source: "compact" }) : "";
    const words = compacted ? ["prompt"] : ["prompt", "--with-digest"];
    compacted = false;
    const content = [digest, await hook(words, { ...about(context), prompt })].filter(Boolean).join("\n");
    if (content) return { message: { customType: "dejatui", content, display: false } };
  });

  pi.on("session_before_compact", async (_, context) => {
    await hook(["compact"], about(context));
    compacted = true;
  });
}
