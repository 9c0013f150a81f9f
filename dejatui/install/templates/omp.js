export default function (omp) {
  // A change to the context is not stored, so an answer is kept and added to every request.
  const recalled = new Map();

  const about = ({ cwd, sessionManager }) => ({
    cwd,
    session_id: sessionManager.getSessionId(),
    transcript_path: sessionManager.getSessionFile(),
  });
  const partsOf = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

  omp.on("context", async ({ messages }, context) => {
    const last = messages.findLast(({ role }) => role === "user");
    const withRecall = async (message) => {
      if (message.role !== "user") return message;
      const key = `${about(context).session_id} ${message.timestamp}`;
      if (message === last && !recalled.has(key)) {
        const prompt = partsOf(message).map((part) => part.text ?? "").join("\n");
        recalled.set(key, hook(["prompt", "--with-digest"], { ...about(context), prompt }));
      }
      const text = await recalled.get(key);
      return text ? { ...message, content: [...partsOf(message), { type: "text", text }] } : message;
    };
    return { messages: await Promise.all(messages.map(withRecall)) };
  });

  omp.on("session_before_compact", async (_, context) => {
    await hook(["compact"], about(context));
  });
}
