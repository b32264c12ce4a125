// The parsers that Natter has of its own, and the pieces that their grammars are made of.
// Shared by the fuzz tests, which load the sources, and by bench/parsers.mjs, which loads the build.

const CODE = ["`", "``", "```", "~~~", "\\`"];
const SPACE = [" ", "\t", "\n", "\n\n", "\r\n"];
const TEXT = ["a", "1", "字", "🙂", "\u200F", "\u0301", "\uD83D"];
const words = (text) => text.split(" ");

/** `load` imports a module by its path under src/. */
export async function loadParsers(load) {
  const { BUILTIN_DIRECTIVES } = await load("chat/directives/builtin");
  const { parseDirectives } = await load("chat/directives/parse");
  const { separateReasoning, separateReasoningSoFar } = await load("chat/reply/reasoning-tags");
  const { readHeartbeatAnswer, withoutControlTokensSoFar } = await load("agent/context/control-tokens");
  const { layOut } = await load("chat/outbox/layout");
  const { renderPlainText } = await load("base/markdown/rich-text");
  const { fillTemplate, unknownFields } = await load("models/usage/template");
  const { readDuration } = await load("base/duration");
  const { isAllowed } = await load("agent/tools/exec/words");
  const { Secrets } = await load("base/logging/secrets");

  const find = (name) => BUILTIN_DIRECTIVES.find((each) => [each.name, ...each.aliases].includes(name));
  const grammar = { botName: "bot", find, scope: { models: { find() {} } }, isTyped: true };
  const format = { maxLength: 2000, render: renderPlainText };
  const secrets = new Secrets();
  secrets.add("planted-secret");

  const parser = (pieces, run) => ({ pieces: [...pieces, ...SPACE, ...TEXT], run });
  return {
    directives: parser([...words("/think /t /model / ! @bot : high . > >>>"), ...CODE], (text) =>
      parseDirectives(text, grammar),
    ),
    "reasoning tags": parser([...words("<think> </think> <think/> <think < > x:"), ...CODE], (text) => [
      separateReasoning(text, { isLast: true }),
      separateReasoningSoFar(text),
    ]),
    "control tokens": parser(
      [...words("[[ ]] [[reply_to: [[reply_to_current]] NO_REPLY HEARTBEAT_OK *"), ...CODE],
      (text) => [withoutControlTokensSoFar(text), readHeartbeatAnswer(text, 300)],
    ),
    markdown: parser(
      [...words("* ** _ ~ ~~ [ ] ]( ![ ( ) < <a <!-- > # - 1. | |-| $ $$ \\ \\[ & ! @ a@b.c http://a.b www."), ...CODE],
      (markdown) => layOut({ markdown }, format),
    ),
    splitter: parser(["\u200D", "🇮🇷"], (text) => layOut({ text }, format)),
    templates: parser(words("{ } {model.id} $& __proto__"), (text) => [
      unknownFields(text),
      fillTemplate(text, { model: { id: "m" } }, "?"),
    ]),
    durations: parser(words("d h m s . - 0 e"), (text) => {
      try {
        return readDuration(text);
      } catch (error) {
        if (error.name !== "NatterError") throw error;
      }
    }),
    "exec allowlist": parser(words("ls ' \" \\ ; | & $( ` > * ="), (text) => isAllowed(`ls ${text}`, ["ls *"])),
    "secret masking": parser(["Bearer ", ...words("planted-secret planted- sk- xoxb- 123456: M - . :// : @")], (text) =>
      secrets.mask(text),
    ),
  };
}
