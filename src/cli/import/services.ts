// Speech, transcription and web search: other people's services, whose settings the two products lay out differently.

import { objectOr, valueAt } from "../../core/config/tree.js";
import { type Note, noteEach, type Path, type Section, sectionsIn } from "./notes.js";
import type { Source } from "./source.js";

/** Those with OpenAI's API for audio, and the model that transcribes if none is named. */
const AUDIO_VENDORS = new Map([
  ["openai", { baseUrl: "https://api.openai.com/v1", variable: "OPENAI_API_KEY", model: "gpt-4o-mini-transcribe" }],
  ["groq", { baseUrl: "https://api.groq.com/openai/v1", variable: "GROQ_API_KEY", model: "whisper-large-v3-turbo" }],
]);

const VOICE_MODES = new Map([
  ["always", "on"],
  ["inbound", "auto"],
]);

/** What each needs, in the order that they are tried if none is named. */
const SEARCH_PROVIDERS = [
  { provider: "brave", key: "apiKey", variable: "BRAVE_API_KEY" },
  { provider: "tavily", key: "apiKey", variable: "TAVILY_API_KEY" },
  { provider: "searxng", key: "baseUrl", variable: "SEARXNG_BASE_URL" },
];

const reference = (variable: string) => `\${${variable}}`;

export function convertSpeech(source: Source, note: Note): Section | undefined {
  const path = source.settings.tts ? ["tts"] : ["messages", "tts"];
  const written = valueAt(source.settings, path);
  if (written === undefined) return undefined;

  const {
    providers,
    openai = objectOr(providers).openai,
    provider = openai && "openai",
    enabled,
    auto = enabled && "always",
    ...rest
  } = objectOr(written);
  if (provider !== "openai") {
    note(path, "Natter speaks only through OpenAI's speech API, which tools.media.speech sets up.");
    return undefined;
  }
  const {
    baseUrl,
    apiKey,
    model = "gpt-4o-mini-tts",
    speakerVoice,
    voice = speakerVoice,
    ...others
  } = objectOr(openai);
  noteEach(rest, path, note);
  noteEach(
    { ...objectOr(providers), openai: undefined },
    [...path, "providers"],
    note,
    "Natter speaks through one server.",
  );
  noteEach(others, [...path, "providers", "openai"], note);
  if (auto === "tagged") note([...path, "auto"], "now off, as the model does not choose when Natter speaks.");
  return { ...audioServer(source, "openai", { baseUrl, apiKey }), model, voice, mode: VOICE_MODES.get(String(auto)) };
}

export function convertTranscription(source: Source, note: Note): Section | undefined {
  const path = ["tools", "media"];
  const { models: shared, audio, ...rest } = objectOr(valueAt(source.settings, path));
  const { enabled, models, preferredModel, ...others } = objectOr(audio);
  noteEach(rest, path, note);
  noteEach(others, [...path, "audio"], note);

  const [preferredProvider, ...preferredId] = String(preferredModel ?? "").split("/");
  const listed = [
    ...(preferredModel ? [{ provider: preferredProvider, model: preferredId.join("/") }] : []),
    ...sectionsIn(models),
    ...sectionsIn(shared).filter(({ capabilities }) => !Array.isArray(capabilities) || capabilities.includes("audio")),
  ];
  // With no list, OpenClaw transcribes with any vendor that it has a key for.
  const usual = [...AUDIO_VENDORS].flatMap(([provider, { variable }]) =>
    source.variables[variable] ? { provider } : [],
  );
  const candidates: Section[] = listed.length > 0 ? listed : usual;
  const chosen = enabled !== false && candidates.find(({ provider }) => AUDIO_VENDORS.has(String(provider)));

  if (!chosen) {
    if (enabled !== false && (audio ?? shared))
      note(path, "no model here has OpenAI's transcription API, so voice notes are not transcribed.");
    return undefined;
  }
  const provider = String(chosen.provider);
  const model = chosen.model ?? AUDIO_VENDORS.get(provider)?.model;
  if (sectionsIn(models).length + sectionsIn(shared).length > 1)
    note(path, `of its models, Natter uses only ${model}, to transcribe.`);
  return { ...audioServer(source, provider, { baseUrl: chosen.baseUrl ?? others.baseUrl }), model };
}

/** A vendor's key goes only to the server that OpenClaw sent it to. */
function audioServer({ settings, stored }: Source, provider: string, { baseUrl, apiKey }: Section): Section {
  const vendor = AUDIO_VENDORS.get(provider);
  if (!vendor || (baseUrl ?? vendor.baseUrl) !== vendor.baseUrl) return { baseUrl, apiKey };

  const configured = objectOr(valueAt(settings, ["models", "providers", provider]));
  const profile = Object.values(stored.profiles)
    .map(objectOr)
    .find((it) => it.provider === provider && it.key);
  return {
    baseUrl: apiKey ? vendor.baseUrl : (configured.baseUrl ?? vendor.baseUrl),
    apiKey: apiKey ?? configured.apiKey ?? profile?.key ?? reference(vendor.variable),
  };
}

export function convertSearch({ settings, variables }: Source, note: Note): Section | undefined {
  const path: Path = ["tools", "web", "search"];
  const written = valueAt(settings, path);
  const { enabled, provider: named, apiKey, maxResults, ...rest } = objectOr(written);
  if (enabled === false) return undefined;

  const offers = SEARCH_PROVIDERS.map(({ provider, key, variable }) => {
    const inPlugin = valueAt(settings, ["plugins", "entries", provider, "config", "webSearch", key]);
    const value = inPlugin ?? (provider === "brave" ? apiKey : undefined);
    return {
      provider,
      isSetUp: Boolean(value ?? variables[variable]),
      search: { provider, maxResults, [key]: value ?? reference(variable) },
    };
  });
  const chosen = offers.find(({ provider, isSetUp }) => (named ? provider === named : isSetUp));
  if (chosen) noteEach(rest, path, note);
  else if (written) note(path, "Natter searches with Brave, Tavily or SearXNG, and none of them was in use.");
  return chosen?.search;
}
