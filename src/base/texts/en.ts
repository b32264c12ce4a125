/** How the confirmations speak of one directive. */
export interface SettingTexts {
  description: string;
  /** Fits into "Current …: off." */
  noun: string;
  /** What its values are called, where "values" is not the word. */
  valuesNoun?: string;
  /** For the values whose confirmation is not "… set to …". */
  confirmations?: Record<string, string>;
}

const capitalize = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

const settings: Record<string, SettingTexts> = {
  think: {
    description: "Set how hard the model thinks",
    noun: "thinking level",
    valuesNoun: "levels",
    confirmations: { off: "Thinking disabled." },
  },
  fast: {
    description: "Ask for the provider's faster tier",
    noun: "fast mode",
    valuesNoun: "modes",
    confirmations: { on: "Fast mode enabled.", off: "Fast mode disabled." },
  },
  verbose: {
    description: "Show tool calls as they happen",
    noun: "verbose level",
    valuesNoun: "levels",
    confirmations: {
      on: "Verbose logging enabled.",
      full: "Verbose logging set to full.",
      off: "Verbose logging disabled.",
    },
  },
  trace: {
    description: "Show what plugins did",
    noun: "trace level",
    valuesNoun: "levels",
    confirmations: { on: "Plugin trace enabled.", off: "Plugin trace disabled." },
  },
  reasoning: {
    description: "Show the model's reasoning",
    noun: "reasoning level",
    valuesNoun: "levels",
    confirmations: {
      on: "Reasoning visibility enabled.",
      stream: "Reasoning stream enabled.",
      off: "Reasoning visibility disabled.",
    },
  },
  usage: {
    description: "End each answer with its usage",
    noun: "usage footer",
    valuesNoun: "modes",
    confirmations: { off: "Usage footer: off.", tokens: "Usage footer: tokens.", full: "Usage footer: full." },
  },
  model: { description: "Choose the model", noun: "model", valuesNoun: "models" },
  queue: { description: "Choose what a message does to a running turn", noun: "queue mode", valuesNoun: "modes" },
  voice: { description: "Have answers spoken", noun: "voice mode" },
  elevated: {
    description: "Choose whether shell commands need your approval",
    noun: "elevated mode",
    valuesNoun: "modes",
  },
};

const commands: Record<string, string> = {
  status: "Show the model, context and settings",
  "usage cost": "Show what has been spent",
  context: "Show what fills the context window",
  compact: "Summarize the older history",
  new: "Start a new conversation",
  stop: "Stop the current reply",
  retry: "Answer your last message again",
  undo: "Take back your last message and its answer",
  approve: "Let the waiting tool call run",
  deny: "Refuse the waiting tool call",
  models: "List the models",
  pause: "Hand this conversation to a human",
  resume: "Hand this conversation back to me",
  ban: "Ban a person",
  unban: "Lift a ban",
  forget: "Erase what I keep about you",
  timezone: "Show or set your time zone",
  whoami: "Show your id and role",
  help: "List the commands",
  start: "Say hello",
};

/** Everything the bot itself says. The other languages have the same shape. */
export const en = {
  settings,
  commands,
  list: (items: readonly string[]) => items.join(", "),
  unknown: "unknown",

  directive: {
    needsAdmin: (noun: string) =>
      `Changing the ${noun} for this session needs the operator.admin scope, so nothing was stored.`,
    notAllowed: "You are not allowed to use that here.",
    set: (noun: string, value: string) => `${capitalize(noun)} set to ${value}.`,
    reset: (noun: string) => `${capitalize(noun)} reset to default.`,
    current: (noun: string, value: string) => `Current ${noun}: ${value}.`,
    options: (options: string) => `Options: ${options}.`,
    unrecognized: ({ noun, valuesNoun = "values" }: SettingTexts, word: string, options: string) =>
      `Unrecognized ${noun} "${word}". Valid ${valuesNoun}: ${options}.`,
    unsupported: (noun: string, value: string, model: string, options: string) =>
      `${capitalize(noun)} "${value}" is not supported for ${model}. Use one of: ${options}.`,
    stillThinks: (model: string, effort: string) => `${model} cannot stop thinking, so ${effort} is in effect.`,
    thinksAsUsual: (model: string) => `${model} cannot stop thinking, so its own default is in effect.`,
    noThinkingWithTools: (model: string) =>
      `It has no effect while ${model} has tools, unless the bot's owner moves it to the Responses API.`,
    noFastRoute: (model: string) => `It has no effect on ${model}, which has no fast tier.`,
  },

  help: {
    greeting: (name: string) => `Hello, I am ${name}. Send me a message, or /help to see what I can do.`,
    commands: "Commands",
    directives: "Settings",
    howToSet:
      "Sent alone, a setting stays; beside a message it holds for that reply only. " +
      'Its name alone shows its value, and "default" clears it.',
  },

  timeZone: {
    current: (zone: string, time: string) => `Your time zone is ${zone}, where it is ${time}.`,
    howToSet: "Set it with /timezone and a name such as Europe/Berlin, or clear it with /timezone default.",
    unknown: (name: string) => `"${name}" is not a time zone that I know.`,
    jobsStay: "New reminders use it. Those that you already have keep their times.",
  },

  moderation: {
    banned: (person: string, length?: string) => `${person} is banned${length ? ` for ${length}` : ""}.`,
    bannedHere: (person: string, length?: string) => `${person} is banned here${length ? ` for ${length}` : ""}.`,
    unbanned: (person: string) => `I lifted the ban on ${person}.`,
    notBanned: (person: string) => `${person} has no ban that you can lift.`,
    cannotBan: "You cannot ban an owner, or yourself.",
    howToBan:
      "Reply to a person's message with /ban, or mention them, or give their id. Add a time if it should end, as in /ban 123 1d.",
    howToUnban: "Reply to a person's message with /unban, or mention them, or give their id.",
    slowDown: (limit: number) =>
      `I take ${counted(limit, "message")} a minute from you, so I am skipping your new ones. Wait a minute, and ask again.`,
    paused: (length?: string) => `I will keep quiet here ${length ? `for ${length}, or ` : ""}until /resume.`,
    howToPause: "Send /pause alone, or with a time such as 30m or 2h.",
    resumed: "I am answering here again.",
    notPaused: "This conversation is not paused.",
  },

  forget: {
    confirm: (command: string) =>
      `This erases your conversations with me, your lines in groups, and your files, notes, reminders and settings. It cannot be undone. If you were let in with a pairing code, you will need a new one. To go ahead, send ${command}`,
    button: "Erase my data",
    done: "Your data is erased. What the chat app shows, and what others quoted or wrote down, is not mine to remove.",
    tooSoon: "Your data was erased less than an hour ago. You can ask again once the hour is over.",
  },

  whoami: {
    id: (id: string) => `Your id: ${id}`,
    group: (id: string) => `This group's id: ${id}`,
    owner: "Role: owner",
    member: "Role: member (you can use settings and commands)",
    guest: "Role: guest (you can chat)",
  },

  models: { heading: "Models", current: "current", howToSet: "Switch with /model and a name." },

  session: {
    reset: "Started a new conversation. Your settings stay.",
    resetWaits: "A new conversation starts once the messages before this one are answered. /stop skips them.",
    stopped: "Stopped.",
    dropped: (count: number) => `Dropped ${counted(count, "queued message")}.`,
    nothingToStop: "Nothing to stop.",
    nothingToRetry: "There is no message of yours to answer again.",
    retryTooSoon: "I have yet to answer your last message. Wait for that, or use /stop first.",
    retryTakesSettings: "Only settings can go with /retry, as in /retry /think high.",
    nothingToUndo: "There is no message of yours to take back.",
    undoWaits: "I will take back your last message once those before this one are answered.",
    undone: (excerpt: string) => `I took “${excerpt}” and my answer out of the conversation.`,
    toolsRan: (tools: string) => `These tools had already run, and what they did stays: ${tools}.`,
    notInChat: "I am not in this chat, so I cannot answer here. Invite me, and then ask again.",
    tooManyWaiting: "You have too many messages waiting, so I am skipping your new ones until I have caught up.",
    tooManyCommands: "Too many of those commands are waiting, so I skipped that message. Send it again later.",
    tooLong: (limit: number) =>
      `That message is over ${limit} characters, so I did not read it. Send it as a file or in parts.`,
    compactWaits: "I will summarize the history once the messages before this one are answered.",
    compactPending: "I am already going to summarize the history.",
    compacted: (before: string, after: string) => `Compacted the history from about ${before} to ${after} tokens.`,
    nothingToCompact: "There is no older history to summarize yet.",
  },

  status: {
    model: (model: string, runtime: string) => `🧠 Model: ${model} · Runtime: ${runtime}`,
    context: (fill: string, compactions: number) => `📚 Context: ${fill} · Compactions: ${compactions}`,
    lastReply: (tokens: string) => `🧮 Last reply: ${tokens}`,
    cacheHits: (percent: string) => `🗄️ Cache hit rate: ${percent}`,
    cost: (usd: string) => `💵 Cost of last reply: ${usd}`,
    levels: (think: string, verbose: string, reasoning: string) =>
      `⚙️ Think: ${think} · Verbose: ${verbose} · Reasoning: ${reasoning}`,
    fast: { on: "Fast", auto: "Fast:auto" },
    queue: (mode: string, activity: "answering" | "parked" | "idle", waiting: number) =>
      `📥 Queue: ${mode} · ${activity === "parked" ? "needs approval" : activity} · ${waiting} waiting`,
  },

  context: {
    heading: (model: string) => `📚 Context for ${model}, in estimated tokens`,
    system: (tokens: string) => `System prompt: ${tokens}`,
    file: (name: string, rawChars: number, injectedChars: number) =>
      `  ${name}: ${counted(rawChars, "character")}${injectedChars < rawChars ? `, cut to ${injectedChars}` : ""}`,
    skills: (tokens: string, count: number, dropped: number) =>
      `Skills, within the system prompt: ${tokens} (${counted(count, "skill")}${dropped > 0 ? `, ${dropped} left out` : ""})`,
    brokenSkill: (path: string) => `  ${path} is broken and skipped`,
    tools: (tokens: string, count: number) => `Tools: ${tokens} (${counted(count, "tool")})`,
    history: (tokens: string, count: number) => `History: ${tokens} (${counted(count, "message")})`,
    total: (fill: string) => `Total: ${fill}`,
    measured: (fill: string) => `Last request, as the provider counted it: ${fill}`,
  },

  usage: {
    footer: (details: string) => `Usage: ${details}`,
    tokens: (input: string, output: string) => `${input} in / ${output} out`,
    cache: (read: string, written: string) => `cache ${read} cached / ${written} new`,
    atLeast: (amount: string) => `at least ${amount}`,
    think: (level: string) => `think ${level}`,
    fast: (mode: string) => `fast ${mode}`,
    context: (fill: string) => `context ${fill}`,
    yourSpend: "💵 Your spend",
    everyonesSpend: "💵 Everyone's spend",
    session: "This session",
    today: "Today",
    last30Days: "Last 30 days",
    totals: (tokens: string, calls: number) => `${tokens} tokens in ${counted(calls, "call")}`,
    unpriced: (calls: number) => `${counted(calls, "call")} in those 30 days had no known cost.`,
  },

  budget: {
    whose: {
      pool: "Team budget",
      sender: "Your budget",
      agent: "Agent budget",
      heartbeat: "Heartbeat budget",
      run: "Run budget",
    },
    payer: {
      pool: (name: string) => `the pool ${name}`,
      sender: (person: string) => person,
      agent: (id: string) => `the agent ${id}`,
      heartbeat: (id: string) => `the heartbeat of ${id}`,
      run: (caller: string) => `the runs of ${caller}`,
    },
    period: { daily: "today", monthly: "this month" },
    share: {
      usd: (part: string, whole: string) => `${part} of ${whole}`,
      tokens: (part: string, whole: string) => `${part} of ${whole} tokens`,
    },
    about: (amount: string) => `about ${amount}`,
    left: (whose: string, period: string, share: string) => `💰 ${whose} ${period}: ${share} left`,
    warning: (payer: string, period: string, share: string) =>
      `💰 The budget for ${payer} is running out: ${share} used ${period}.`,
  },

  turn: {
    thinking: "Thinking",
    toolFailed: (tool: string) => `⚠️ ${tool} failed`,
    noOutput: "(no output)",
    retrying: "The model is not answering. I am still trying.",
    longContext: "This chat has grown longer than my account with the model's provider may send.",
    fellBack: (failed: string, used: string) => `${failed} is not available, so I am using ${used}.`,
    truncated: "The answer stopped at the model's output limit. Ask me to go on.",
    stoppedHere: "⏹ Stopped here",
  },

  approval: {
    request: (tool: string, id: string) => `🔐 ${tool} needs your approval. Answer /approve ${id} or /deny ${id}`,
    approve: "Approve",
    deny: "Deny",
    approved: "Approved.",
    denied: "Denied.",
    noneWaiting: "Nothing is waiting for approval.",
    anotherWaiting: (id: string) => `That is not the request that is waiting. The waiting one is ${id}.`,
    askedBy: (who: string) => `Asked by ${who}.`,
    whyConfirm: "A guest or another system has written here, so the person who asked must confirm this.",
    waitsForOwner: (tool: string) =>
      `⏳ ${tool} needs an owner's approval. I have asked, and will go on when they answer.`,
    waitsForApprover: (tool: string) =>
      `⏳ ${tool} needs approval. I have asked those who can give it, and will go on when they answer.`,
    messageWaitsForOthers: "I will answer that once your earlier request has been approved or denied.",
    nameOne: "Several requests are waiting. Use the buttons, or add the id of the one that you mean.",
    messageWaits: (id: string) =>
      `I will answer that after request ${id} above. Send /approve or /deny for it, or /stop to drop both.`,
  },

  voice: {
    notSetUp: "It has no effect, as speech is not set up.",
    failed: "I could not speak that answer.",
    overBudget: "The budget has no room to speak that answer.",
    noFiles: "I cannot send voice notes here. Send /voice off to stop this notice.",
    cut: "I spoke only the start of that answer, as it is long.",
  },

  attachment: {
    unnamed: "that attachment",
    too_large: (name: string) => `I cannot open ${name}, as it is over 20 MB.`,
    too_many: (name: string) => `I open only ten attachments a message, so I left out ${name} and any after it.`,
    not_fetched: (name: string) => `I could not download ${name}, so please send it again.`,
    corrupt: (name: string) =>
      `I could not open ${name}, as it seems damaged, locked or in a format that I do not know.`,
    unsupported: (name: string) =>
      `I cannot use ${name}: I read images, PDFs, text, voice notes, and Office files such as .docx and .xlsx.`,
    no_room: (name: string) => `I have no room to keep ${name}.`,
    unpacks_too_large: (name: string) => `I cannot open ${name}, as it unpacks to more than I can take.`,
    no_vision: (name: string) => `I cannot look at ${name}, as the model in use takes no images.`,
    no_text: (name: string) => `I found no words in ${name}.`,
    no_transcriber: (name: string) => `I cannot listen to ${name}, as transcription is not set up.`,
    unknown_length: (name: string) =>
      `I cannot tell how long ${name} is, which the budget needs. Send it as a voice note or an MP3.`,
    not_transcribed: (name: string) => `I could not transcribe ${name}, so please try again or type it.`,
    cut: (name: string) => `I read only the start of ${name}, as it is long.`,
    garbled: (name: string) => `Some characters of ${name} cannot be read. Check the encoding, which may not be UTF-8.`,
  },

  unsentFile: {
    no_files: (name: string) => `I cannot send ${name}, as this chat takes no files from me.`,
    too_large: (name: string, limitMb: number) =>
      `I cannot send ${name}, as it is over this chat's limit of ${limitMb} MB.`,
    refused: (name: string) => `I could not send ${name}. The bot's owner can see why, and send it again.`,
  },

  failure: {
    unreachable: "I cannot reach the model. Please try again in a moment.",
    unavailable: "The model's provider is having trouble. Please try again in a moment.",
    rate_limited: "The model's provider is limiting my requests. Please try again in a little while.",
    cut_off: "The model's answer kept breaking off. Please try again.",
    bad_credentials: "The model's provider refused my API key, so the bot's owner needs to check it.",
    no_credit: "The model's account has run out of credit, so the bot's owner needs to top it up.",
    unknown_model: "The provider does not know this model, so choose another with /model or tell the bot's owner.",
    context_overflow: "That is more than the model can read at once. Send something shorter, or start over with /new.",
    misconfigured: "The model or its server is not set up for that, so the bot's owner needs to check the log.",
    tool_call_as_text:
      "The model wrote a tool call as text, so I did not run it. If that goes on, the bot's owner needs to check the log.",
    rejected: "The model's provider rejected that request. Try other words, or start over with /new.",
    refusal: "The model declined to answer that.",
    empty: "The model sent an empty answer. Please try again.",
    approval_expired: "The request for approval expired, so I did not run it. Ask me again if you still want it.",
    step_limit: "I stopped because this took more steps than one reply is allowed. Ask me to go on.",
    time_limit: "I stopped because this took longer than one reply is allowed. Ask me to go on.",
    owner_only:
      "This model works only in an owner's direct chat, so choose another with /model or tell the bot's owner.",
    program_missing:
      "I cannot start the program that runs this model, so the bot's owner needs to install it or set its path.",
    program_signed_out: "The program that runs this model is not logged in, so the bot's owner needs to log in to it.",
    program_limited: "The program that runs this model has reached its account's usage limit. Please try again later.",
    program_failed: "The program that runs this model failed before it began. The bot's log says why.",
    program_broke_off:
      "The program that runs this model failed partway. It may have done some of the work, so I have not tried again.",
    program_cut_short:
      "I was restarted partway through that. Some of the work may be done, so I have not run it again.",
    own_daily_budget: "You have reached your budget for today. It renews at midnight.",
    own_monthly_budget: "You have reached your budget for this month. It renews on the 1st.",
    shared_daily_budget: "I have reached my budget for today. It renews at midnight.",
    shared_monthly_budget: "I have reached my budget for this month. It renews on the 1st.",
    exceeds_budget: "That is more than the whole budget allows. Send something shorter, or start over with /new.",
    unpriced_model: "This model has no known price, so I cannot keep it within the budget. Choose another with /model.",
    set_aside: "Your message made me crash several times, so I have set it aside.",
    internal: "Something went wrong on my side. Please try again.",
  },

  schedule: {
    jobFailed: (prompt: string) => `I could not run this scheduled job: ${prompt}`,
    heartbeatFailing: "My heartbeat keeps failing. I will try it less often until it works again.",
  },

  hookFailed: (name: string) => `I could not work on what was posted to the hook "${name}".`,

  pairing: {
    code: (code: string, id: string) =>
      `I do not know you yet. Ask my owner to run this within the hour:\n\nnatter pairing approve ${code}\n\nYour id: ${id}`,
    approved: "You are approved. Send me a message.",
  },
};

export type Texts = typeof en;
