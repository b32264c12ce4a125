import { plainWords } from "./words.js";

/**
 * By the words that a command opens with; the longest match wins. `$1` and `$2` are the first two arguments that are
 * not options, `$*` is all of them, and a part in brackets is left out if its argument is missing.
 */
const LABELS = new Map(
  Object.entries({
    ls: "list files[ in $*]",
    tree: "list files[ in $*]",
    find: "find files[ in $1]",
    cat: "show[ $*]",
    head: "show the start[ of $*]",
    tail: "show the end[ of $*]",
    wc: "count the text[ in $*]",
    grep: "search[ for $1][ in $2]",
    rg: "search[ for $1][ in $2]",
    diff: "compare[ $1][ with $2]",
    sort: "sort lines[ of $*]",
    sed: "transform text[ in $2]",
    awk: "process text[ in $2]",
    jq: "query JSON[ in $2]",
    echo: "print text",
    printf: "print text",
    cd: "go to[ $1]",
    pwd: "show the current folder",
    mkdir: "create folder[ $*]",
    touch: "create file[ $*]",
    cp: "copy[ $1][ to $2]",
    mv: "move[ $1][ to $2]",
    rm: "delete[ $*]",
    chmod: "change permissions[ of $2]",
    tar: "pack or unpack an archive",
    unzip: "unpack[ $1]",
    curl: "make a web request",
    wget: "download a file",
    date: "show the date",
    df: "show free disk space",
    du: "measure disk use[ of $*]",
    ps: "list processes",
    kill: "stop a process",
    sleep: "wait",
    which: "locate[ $*]",
    make: "build[ $*]",
    tsc: "compile TypeScript",
    pytest: "run tests[ in $*]",
    node: "run JavaScript[ in $1]",
    "node --check": "check JS syntax[ for $1]",
    "node -c": "check JS syntax[ for $1]",
    "node -e": "run inline JavaScript",
    "node --test": "run tests[ in $*]",
    python: "run Python[ in $1]",
    "python -c": "run inline Python",
    "python -m": "run the Python module[ $1]",
    "pip install": "install Python packages[ $*]",
    npx: "run[ $1]",
    "npm install": "install packages[ $*]",
    "npm i": "install packages[ $*]",
    "npm add": "install packages[ $*]",
    "npm ci": "install packages",
    "npm test": "run tests",
    "npm run": "run the script[ $1]",
    "cargo build": "build the project",
    "cargo test": "run tests",
    "go build": "build the project",
    "go test": "run tests",
    "docker ps": "list containers",
    "docker logs": "show container logs[ of $1]",
    "docker build": "build an image",
    "git status": "check git status",
    "git diff": "show git changes[ in $*]",
    "git log": "show git history",
    "git show": "show a commit",
    "git add": "stage[ $*]",
    "git commit": "commit changes",
    "git checkout": "check out[ $1]",
    "git switch": "switch branch[ to $1]",
    "git clone": "clone[ $1]",
    "git fetch": "fetch git changes",
    "git pull": "pull git changes",
    "git push": "push git changes",
  }),
);

const SAME_AS = new Map(Object.entries({ python3: "python", pip3: "pip", pnpm: "npm", yarn: "npm" }));

// One command of a chain or a pipeline.
const STEP = /(?:'[^']*'|"[^"]*"|>&|[^;&|\n])+/g;
const REDIRECTION = /\d?>>?\s*(?:&\d|\S+)/g;

/** A short label for a command's progress message. It is a guess, so it must never decide what is allowed. */
export function explain(command: string): string {
  // The lines of a here-document are not commands.
  const [script = ""] = command.split("<<");
  const steps = (script.match(STEP) ?? []).map((step) => step.replace(REDIRECTION, "").trim()).filter(Boolean);
  return steps.map(explainStep).join(", then ");
}

function explainStep(step: string): string {
  const bare = step.replace(/^(?:\w+=\S*\s+)+/, "");
  const [path = "", ...rest] = plainWords(bare) ?? bare.split(/\s+/);
  const program = path.slice(path.lastIndexOf("/") + 1);
  const name = SAME_AS.get(program) ?? program;

  const specific = LABELS.get(`${name} ${rest[0]}`);
  const label = specific ?? LABELS.get(name);
  if (!label) return `run ${path}`;

  const options = rest.slice(specific ? 1 : 0);
  const isCount = (word: string, i: number) => /^\d+$/.test(word) && /^-[a-zA-Z]$/.test(options[i - 1] ?? "");
  const operands = options.filter((word, i) => !word.startsWith("-") && !isCount(word, i));
  return label.replace(/\[([^$]*)\$(.)\]/g, (_, before: string, which: string) => {
    const value = which === "*" ? operands.join(" ") : operands[Number(which) - 1];
    return value ? before + value : "";
  });
}
