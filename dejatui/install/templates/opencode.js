export const Dejatui = async ({ directory }) => {
  // opencode rebuilds each request from what it stored, so an answer is kept and added every time.
  const digests = new Map();
  const recalled = new Map();
  const compacted = new Set();

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return;
      if (!digests.has(sessionID)) {
        const source = compacted.delete(sessionID) ? "compact" : "startup";
        digests.set(sessionID, hook(["start"], { session_id: sessionID, cwd: directory, source }));
      }
      const digest = await digests.get(sessionID);
      // Some servers reject a second system message.
      if (digest) system[0] = system[0] ? `${system[0]}\n\n${digest}` : digest;
    },

    "experimental.chat.messages.transform": async (_, { messages }) => {
      const prompts = messages.filter(({ info }) => info.role === "user");
      for (const message of prompts) {
        const { id, sessionID } = message.info;
        const place = message.parts.findLastIndex((part) => part.type === "text" && !part.synthetic);
        if (place < 0) continue;
        const part = message.parts[place];
        if (message === prompts.at(-1) && !recalled.has(id)) {
          recalled.set(id, hook(["prompt"], { session_id: sessionID, cwd: directory, prompt: part.text }));
        }
        const text = await recalled.get(id);
        if (text && !part.text.endsWith(text)) message.parts[place] = { ...part, text: `${part.text}\n\n${text}` };
      }
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      await hook(["compact"], { session_id: sessionID, cwd: directory });
      digests.delete(sessionID);
      compacted.add(sessionID);
    },
  };
};
