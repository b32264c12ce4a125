import type { Texts } from "./en.js";

/** Arabic. Model-translated. Counts follow a label, which avoids the six plural forms. */
export const ar: Texts = {
  settings: {
    think: {
      description: "ضبط عمق تفكير النموذج",
      noun: "مستوى التفكير",
      confirmations: { off: "تم إيقاف التفكير." },
    },
    fast: {
      description: "طلب الفئة الأسرع لدى المزوّد",
      noun: "الوضع السريع",
      confirmations: { on: "تم تفعيل الوضع السريع.", off: "تم إيقاف الوضع السريع." },
    },
    verbose: {
      description: "عرض استدعاءات الأدوات أثناء حدوثها",
      noun: "مستوى التفصيل",
      confirmations: { on: "تم تفعيل السجل المفصّل.", off: "تم إيقاف السجل المفصّل." },
    },
    trace: {
      description: "عرض ما فعلته الإضافات",
      noun: "تتبّع الإضافات",
      confirmations: { on: "تم تفعيل تتبّع الإضافات.", off: "تم إيقاف تتبّع الإضافات." },
    },
    reasoning: {
      description: "عرض استدلال النموذج",
      noun: "عرض الاستدلال",
      confirmations: {
        on: "تم تفعيل عرض الاستدلال.",
        stream: "تم تفعيل بثّ الاستدلال.",
        off: "تم إيقاف عرض الاستدلال.",
      },
    },
    usage: { description: "إنهاء كل إجابة ببيان استهلاكها", noun: "تذييل الاستهلاك" },
    model: { description: "اختيار النموذج", noun: "النموذج" },
    queue: { description: "اختيار أثر الرسالة الجديدة في الرد الجاري", noun: "وضع الانتظار" },
    voice: { description: "نطق الردود صوتياً", noun: "وضع الصوت" },
    elevated: { description: "اختيار ما إذا كانت أوامر الطرفية تحتاج إلى موافقتك", noun: "وضع الصلاحيات" },
  },
  commands: {
    status: "عرض النموذج والسياق والإعدادات",
    "usage cost": "عرض ما تم إنفاقه",
    context: "عرض ما يشغل نافذة السياق",
    compact: "تلخيص السجل الأقدم",
    new: "بدء محادثة جديدة",
    stop: "إيقاف الرد الحالي",
    retry: "الإجابة عن رسالتك الأخيرة من جديد",
    undo: "سحب رسالتك الأخيرة والرد عليها",
    approve: "السماح بتنفيذ الأداة المنتظرة",
    deny: "رفض تنفيذ الأداة المنتظرة",
    models: "عرض النماذج",
    timezone: "عرض منطقتك الزمنية أو ضبطها",
    whoami: "عرض معرّفك ودورك",
    help: "عرض الأوامر",
    start: "إلقاء التحية",
  },
  list: (items) => items.join("، "),
  unknown: "غير معروف",

  directive: {
    needsAdmin: (noun) => `تغيير ${noun} لهذه الجلسة يتطلب صلاحية operator.admin، لذلك لم يُحفظ شيء.`,
    notAllowed: "غير مسموح لك باستخدام ذلك هنا.",
    set: (noun, value) => `تم ضبط ${noun} على ${value}.`,
    reset: (noun) => `تمت إعادة ${noun} إلى الافتراضي.`,
    current: (noun, value) => `${noun} حاليًا: ${value}.`,
    options: (options) => `الخيارات: ${options}.`,
    unrecognized: ({ noun }, word, options) => `${noun}: القيمة "${word}" غير معروفة. القيم الصالحة: ${options}.`,
    unsupported: (noun, value, model, options) =>
      `${noun} "${value}" غير مدعوم في ${model}. استخدم إحدى القيم: ${options}.`,
    stillThinks: (model, effort) => `لا يستطيع ${model} التوقف عن التفكير، لذا فالمستوى الساري هو ${effort}.`,
    thinksAsUsual: (model) => `لا يستطيع ${model} التوقف عن التفكير، لذا يسري مستواه الافتراضي.`,
    noThinkingWithTools: (model) =>
      `لا أثر لذلك ما دامت لدى ${model} أدوات، إلا إذا نقله مالك البوت إلى Responses API.`,
    noFastRoute: (model) => `لا أثر لذلك في ${model}، إذ ليست له فئة سريعة.`,
  },

  help: {
    greeting: (name) => `مرحبًا، أنا ${name}. أرسل لي رسالة، أو أرسل /help لتعرف ما أستطيع فعله.`,
    commands: "الأوامر",
    directives: "الإعدادات",
    howToSet: 'الإعداد المرسل وحده يبقى، ومع رسالة يسري على ذلك الرد فقط. اسمه وحده يعرض قيمته، و"default" تمسحها.',
  },

  timeZone: {
    current: (zone, time) => `منطقتك الزمنية هي ${zone}، والوقت فيها الآن ${time}.`,
    howToSet: "اضبطها بالأمر /timezone مع اسم مثل Europe/Berlin، أو امسحها بالأمر /timezone default.",
    unknown: (name) => `لا أعرف منطقة زمنية باسم «${name}».`,
    jobsStay: "ستستخدمها التذكيرات الجديدة، أما تذكيراتك الحالية فتبقى في مواعيدها.",
  },

  whoami: {
    id: (id) => `معرّفك: ${id}`,
    group: (id) => `معرّف هذه المجموعة: ${id}`,
    owner: "الدور: مالك",
    member: "الدور: عضو (يمكنك استخدام الإعدادات والأوامر)",
    guest: "الدور: ضيف (يمكنك المحادثة)",
  },

  models: { heading: "النماذج", current: "الحالي", howToSet: "للتبديل أرسل /model ثم الاسم." },

  session: {
    reset: "بدأت محادثة جديدة. إعداداتك باقية.",
    resetWaits: "تبدأ محادثة جديدة بعد الرد على الرسائل السابقة. أرسل /stop لتخطّيها.",
    stopped: "تم الإيقاف.",
    dropped: (count) => `عدد الرسائل المنتظرة التي أُلغيت: ${count}.`,
    nothingToStop: "لا يوجد ما يمكن إيقافه.",
    nothingToRetry: "لا توجد رسالة منك أجيب عنها من جديد.",
    retryTooSoon: "لم أجب بعد عن رسالتك الأخيرة. انتظر الرد، أو استخدم /stop أولًا.",
    retryTakesSettings: "لا يُرفق مع /retry إلا الإعدادات، مثل /retry /think high",
    nothingToUndo: "لا توجد رسالة منك لسحبها.",
    undoWaits: "سأسحب رسالتك الأخيرة بعد الرد على الرسائل التي تسبق هذه.",
    undone: (excerpt) => `أخرجت «${excerpt}» وردّي عليها من المحادثة.`,
    toolsRan: (tools) => `هذه الأدوات كانت قد عملت، وما فعلته باقٍ: ${tools}.`,
    notInChat: "لست عضوًا في هذه المحادثة، لذا لا يمكنني الرد هنا. أضفني إليها ثم اسأل مجددًا.",
    tooManyWaiting: "لديك رسائل كثيرة في الانتظار، لذا سأتجاهل رسائلك الجديدة حتى أفرغ منها.",
    tooManyCommands: "في الانتظار أوامر كثيرة من هذا النوع، لذا تجاهلت هذه الرسالة. أعد إرسالها لاحقًا.",
    tooLong: (limit) => `تتجاوز هذه الرسالة ${limit} حرف، لذا لم أقرأها. أرسلها في ملف أو على أجزاء.`,
    compactWaits: "سألخّص السجل بعد الرد على الرسائل السابقة.",
    compactPending: "طلب تلخيص السجل قيد التنفيذ بالفعل.",
    compacted: (before, after) => `تم ضغط السجل من نحو ${before} إلى ${after} من الرموز.`,
    nothingToCompact: "لا يوجد بعد سجل أقدم لتلخيصه.",
  },

  status: {
    model: (model, runtime) => `🧠 النموذج: ${model} · بيئة التشغيل: ${runtime}`,
    context: (fill, compactions) => `📚 السياق: ${fill} · مرات الضغط: ${compactions}`,
    lastReply: (tokens) => `🧮 آخر رد: ${tokens}`,
    cacheHits: (percent) => `🗄️ نسبة الاستفادة من الذاكرة المؤقتة: ${percent}`,
    cost: (usd) => `💵 تكلفة آخر رد: ${usd}`,
    levels: (think, verbose, reasoning) => `⚙️ التفكير: ${think} · التفصيل: ${verbose} · الاستدلال: ${reasoning}`,
    fast: { on: "سريع", auto: "سريع:auto" },
    queue: (mode, activity, waiting) =>
      `📥 الانتظار: ${mode} · ${{ answering: "جارٍ الرد", parked: "بانتظار الموافقة", idle: "خامل" }[activity]} · الرسائل المنتظرة: ${waiting}`,
  },

  context: {
    heading: (model) => `📚 سياق ${model}، بالرموز تقديرًا`,
    system: (tokens) => `موجّه النظام: ${tokens}`,
    file: (name, rawChars, injectedChars) =>
      `  الملف ${name}: عدد الأحرف ${rawChars}${injectedChars < rawChars ? `، اقتُطع إلى ${injectedChars}` : ""}`,
    skills: (tokens, count, dropped) =>
      `المهارات، ضمن موجّه النظام: ${tokens} (العدد: ${count}${dropped > 0 ? `، المستبعَد: ${dropped}` : ""})`,
    brokenSkill: (path) => `  الملف ${path} معطوب، وقد تم تخطّيه`,
    tools: (tokens, count) => `الأدوات: ${tokens} (العدد: ${count})`,
    history: (tokens, count) => `السجل: ${tokens} (عدد الرسائل: ${count})`,
    total: (fill) => `المجموع: ${fill}`,
    measured: (fill) => `آخر طلب بحساب المزوّد: ${fill}`,
  },

  usage: {
    footer: (details) => `الاستهلاك: ${details}`,
    tokens: (input, output) => `إدخال ${input} / إخراج ${output}`,
    cache: (read, written) => `الذاكرة المؤقتة: مقروء ${read} / جديد ${written}`,
    atLeast: (amount) => `${amount} على الأقل`,
    think: (level) => `التفكير ${level}`,
    fast: (mode) => `السريع ${mode}`,
    context: (fill) => `السياق ${fill}`,
    yourSpend: "💵 إنفاقك",
    everyonesSpend: "💵 إنفاق الجميع",
    session: "هذه الجلسة",
    today: "اليوم",
    last30Days: "آخر 30 يومًا",
    totals: (tokens, calls) => `الرموز: ${tokens}، الاستدعاءات: ${calls}`,
    unpriced: (calls) => `عدد الاستدعاءات مجهولة التكلفة في هذه المدة: ${calls}.`,
  },

  budget: {
    whose: { sender: "ميزانيتك", agent: "ميزانية الوكيل", heartbeat: "ميزانية الفحص الدوري", run: "ميزانية التشغيل" },
    payer: {
      sender: (person) => person,
      agent: (id) => `الوكيل ${id}`,
      heartbeat: (id) => `الفحص الدوري للوكيل ${id}`,
      run: (caller) => `عمليات التشغيل التي يطلبها ${caller}`,
    },
    period: { daily: "اليوم", monthly: "هذا الشهر" },
    share: { usd: (part, whole) => `${part} من ${whole}`, tokens: (part, whole) => `${part} من ${whole} رمز` },
    about: (amount) => `نحو ${amount}`,
    left: (whose, period, share) => `💰 ${whose} ${period}: بقي ${share}`,
    warning: (payer, period, share) => `💰 ميزانية ${payer} توشك على النفاد: استُهلك ${share} ${period}.`,
  },

  turn: {
    thinking: "التفكير",
    toolFailed: (tool) => `⚠️ فشلت الأداة ${tool}`,
    noOutput: "(لا مخرجات)",
    retrying: "النموذج لا يستجيب. ما زلت أحاول.",
    longContext: "صارت هذه المحادثة أطول مما يسمح به حسابي لدى مزوّد النموذج.",
    fellBack: (failed, used) => `النموذج ${failed} غير متاح، لذا أستخدم ${used}.`,
    truncated: "توقفت الإجابة عند حد إخراج النموذج. اطلب مني المتابعة.",
    stoppedHere: "⏹ أُوقف هنا",
  },

  approval: {
    request: (tool, id) => `🔐 تحتاج الأداة ${tool} إلى موافقتك. أرسل /approve ${id} أو /deny ${id}`,
    approve: "موافقة",
    deny: "رفض",
    approved: "تمت الموافقة.",
    denied: "تم الرفض.",
    noneWaiting: "لا يوجد ما ينتظر الموافقة.",
    anotherWaiting: (id) => `ليس هذا هو الطلب المنتظر. الطلب المنتظر هو ${id}.`,
    askedBy: (who) => `صاحب الطلب: ${who}.`,
    whyConfirm: "كتب هنا ضيف أو نظام آخر، لذا يجب أن يؤكد صاحب الطلب هذا الإجراء.",
    waitsForOwner: (tool) => `⏳ تحتاج الأداة ${tool} إلى موافقة مالك. طلبتها، وسأتابع عند وصول الرد.`,
    waitsForApprover: (tool) => `⏳ تحتاج الأداة ${tool} إلى موافقة. طلبتها ممن يملكون منحها، وسأتابع عند وصول الرد.`,
    messageWaitsForOthers: "سأجيب عن ذلك بعد قبول طلبك السابق أو رفضه.",
    nameOne: "هناك عدة طلبات منتظرة. استخدم الأزرار، أو أضف معرّف الطلب الذي تقصده.",
    messageWaits: (id) =>
      `سأجيب عن ذلك بعد الطلب ${id} أعلاه. أرسل /approve أو /deny للرد عليه، أو /stop لإلغاء الاثنين.`,
  },

  voice: {
    notSetUp: "لا أثر لذلك، لأن النطق غير مُعدّ.",
    failed: "تعذّر عليّ نطق هذا الرد.",
    overBudget: "لا تتسع الميزانية لنطق هذا الرد.",
    noFiles: "لا أستطيع إرسال رسائل صوتية هنا. أرسل /voice off لإيقاف هذا التنبيه.",
    cut: "نطقت بداية هذا الرد فقط لأنه طويل.",
  },

  attachment: {
    unnamed: "ذلك المرفق",
    too_large: (name) => `لا أستطيع فتح ${name} لأن حجمه يتجاوز 20 ميغابايت.`,
    too_many: (name) => `أفتح عشرة مرفقات فقط في الرسالة، لذا تركت ${name} وما بعده.`,
    not_fetched: (name) => `تعذّر تنزيل ${name}، فأرسله مجددًا.`,
    corrupt: (name) => `تعذّر فتح ${name}، إذ يبدو تالفًا أو مقفلًا أو بصيغة لا أعرفها.`,
    unsupported: (name) =>
      `لا أستطيع قراءة ${name}: أقرأ الصور وملفات PDF والنصوص والرسائل الصوتية وملفات Office مثل docx وxlsx.`,
    no_room: (name) => `ليست لديّ مساحة للاحتفاظ بـ ${name}.`,
    unpacks_too_large: (name) => `لا أستطيع فتح ${name}، فحجمه بعد فك الضغط أكبر مما أستوعب.`,
    no_vision: (name) => `لا أستطيع رؤية ${name} لأن النموذج الحالي لا يقبل الصور.`,
    no_text: (name) => `لم أجد كلمات في ${name}.`,
    no_transcriber: (name) => `لا أستطيع الاستماع إلى ${name} لأن تفريغ الصوت غير مُعدّ.`,
    unknown_length: (name) => `لا أستطيع معرفة مدة ${name}، والميزانية تتطلب ذلك. أرسله رسالة صوتية أو ملف MP3.`,
    not_transcribed: (name) => `تعذّر تفريغ ${name}، فحاول مجددًا أو اكتب رسالتك.`,
    cut: (name) => `قرأت بداية ${name} فقط لأنه طويل.`,
    garbled: (name) => `تعذّرت قراءة بعض الأحرف في ${name}. إن كان ملفًا نصيًا فاحفظه بترميز UTF-8.`,
  },

  unsentFile: {
    no_files: (name) => `لا أستطيع إرسال ${name} لأن هذه المحادثة لا تقبل ملفات مني.`,
    too_large: (name, limitMb) => `لا أستطيع إرسال ${name} لأن حجمه يتجاوز حد هذه المحادثة وهو ${limitMb} ميغابايت.`,
    refused: (name) => `تعذّر إرسال ${name}. يستطيع مالك البوت معرفة السبب وإرساله من جديد.`,
  },

  failure: {
    unreachable: "لا أستطيع الوصول إلى النموذج. حاول مجددًا بعد قليل.",
    unavailable: "يواجه مزوّد النموذج مشكلة. حاول مجددًا بعد قليل.",
    rate_limited: "مزوّد النموذج يحدّ من طلباتي. حاول مجددًا لاحقًا.",
    cut_off: "انقطعت إجابة النموذج مرارًا. حاول مجددًا.",
    bad_credentials: "رفض مزوّد النموذج مفتاح API الخاص بي، وعلى مالك البوت التحقق منه.",
    no_credit: "نفد رصيد حساب النموذج، وعلى مالك البوت شحنه.",
    unknown_model: "المزوّد لا يعرف هذا النموذج، فاختر غيره عبر /model أو أخبر مالك البوت.",
    context_overflow: "هذا أكثر مما يستطيع النموذج قراءته دفعة واحدة. أرسل نصًا أقصر أو ابدأ من جديد عبر /new",
    misconfigured: "النموذج أو خادمه غير مُعدّ لذلك، لذا على مالك البوت مراجعة السجل.",
    tool_call_as_text: "كتب النموذج استدعاء أداة على هيئة نص، فلم أنفذه. إن تكرر ذلك فعلى مالك البوت مراجعة السجل.",
    rejected: "رفض مزوّد النموذج هذا الطلب. جرّب صياغة أخرى أو ابدأ من جديد عبر /new",
    refusal: "امتنع النموذج عن الإجابة.",
    empty: "أرسل النموذج إجابة فارغة. حاول مجددًا.",
    approval_expired: "انتهت مهلة طلب الموافقة، فلم أنفذه. اطلبه مجددًا إن كنت لا تزال تريده.",
    step_limit: "توقفت لأن المهمة تجاوزت عدد الخطوات المسموح به لرد واحد. اطلب مني المتابعة.",
    time_limit: "توقفت لأن المهمة تجاوزت الوقت المسموح به لرد واحد. اطلب مني المتابعة.",
    owner_only: "يعمل هذا النموذج في المحادثة الخاصة مع المالك فقط، فاختر غيره بالأمر /model أو أخبر مالك البوت.",
    program_missing: "لا أستطيع تشغيل البرنامج الخاص بهذا النموذج، فعلى مالك البوت تثبيته أو تحديد مساره.",
    program_signed_out: "لم يُسجَّل الدخول إلى البرنامج الخاص بهذا النموذج، فعلى مالك البوت تسجيل الدخول إليه.",
    program_limited: "بلغ البرنامج الخاص بهذا النموذج حدّ الاستخدام في حسابه. حاول لاحقًا.",
    program_failed: "فشل البرنامج الخاص بهذا النموذج قبل أن يبدأ. السبب مذكور في سجل البوت.",
    program_broke_off: "فشل البرنامج الخاص بهذا النموذج في منتصف العمل. ربما أنجز جزءًا منه، لذا لم أُعد المحاولة.",
    program_cut_short: "أُعيد تشغيلي في منتصف ذلك الطلب. ربما أُنجز جزء من العمل، لذا لم أنفّذه مرة أخرى.",
    own_daily_budget: "بلغت حد ميزانيتك لهذا اليوم. تتجدد عند منتصف الليل.",
    own_monthly_budget: "بلغت حد ميزانيتك لهذا الشهر. تتجدد في أول الشهر.",
    shared_daily_budget: "بلغتُ حد ميزانيتي لهذا اليوم. تتجدد عند منتصف الليل.",
    shared_monthly_budget: "بلغتُ حد ميزانيتي لهذا الشهر. تتجدد في أول الشهر.",
    exceeds_budget: "هذا أكثر مما تسمح به الميزانية كلها. أرسل نصًا أقصر أو ابدأ من جديد عبر /new",
    unpriced_model: "سعر هذا النموذج غير معروف، فلا أستطيع إبقاءه ضمن الميزانية. اختر غيره بالأمر /model.",
    set_aside: "تسببت رسالتك في تعطّلي عدة مرات، لذا نحّيتها جانبًا.",
    internal: "حدث خطأ من جهتي. حاول مجددًا.",
  },

  schedule: {
    jobFailed: (prompt) => `تعذّر عليّ تنفيذ هذه المهمة المجدولة: ${prompt}`,
    heartbeatFailing: "يفشل فحصي الدوري باستمرار. سأحاول على فترات أطول حتى يعود إلى العمل.",
  },

  hookFailed: (name) => `تعذّرت عليّ معالجة ما أُرسل إلى الخطاف "${name}".`,

  pairing: {
    code: (code, id) =>
      `لا أعرفك بعد. اطلب من مالكي تنفيذ هذا الأمر خلال ساعة:\n\nnatter pairing approve ${code}\n\nمعرّفك: ${id}`,
    approved: "تمت الموافقة عليك. أرسل لي رسالة.",
  },
};
