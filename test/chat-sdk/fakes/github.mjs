import { FakePlatform, isSignedBy, keysOf, readMarkdown, signedWithHmac } from "./platform.mjs";

const SECRET = "github-webhook-secret";
const TOKEN = "ghs_installation-token";
const BOT = { id: 999, login: "help-desk[bot]", type: "Bot" };
const REPO = "/repos/acme/widgets";

const userOf = (person) => ({ id: person, login: `person${person}`, type: "User" });

/** GitHub's REST API, for an app that is installed on one repository. */
export class FakeGitHub extends FakePlatform {
  group = "acme/widgets";
  issues = new Map();
  /** People's comments, each with its issue's `number`. */
  comments = [];

  get settings() {
    const privateKey = keysOf("the bot").privateKey.replaceAll("\n", "\\n");
    return { webhookSecret: SECRET, appId: 7, installationId: 8, privateKey, apiUrl: this.url };
  }

  idOf = String;
  forged = (event) => this.signed(event, "another secret");

  signed(event, secret = SECRET) {
    return signedWithHmac(secret, event, {
      "x-github-event": event.issue ? "issue_comment" : "pull_request_review_comment",
    });
  }

  #written(person, body, author_association) {
    const created_at = new Date().toISOString();
    return { id: this.nextId(), body, user: userOf(person), author_association, created_at, updated_at: created_at };
  }

  /** Returns the new issue's number, as text. */
  open(person, body, association = "MEMBER", number = this.nextId()) {
    this.issues.set(String(number), {
      ...this.#written(person, body, association),
      title: `Title by ${person}`,
      number,
    });
    return String(number);
  }

  /** With no `thread`, each person has an issue of their own, and a comment there mentions the bot. */
  event(
    person,
    text,
    { inGroup, mention = !inGroup, thread = inGroup ? 100 : person, association = "MEMBER", diff } = {},
  ) {
    if (!this.issues.has(String(thread))) this.open(person, "An issue.", "MEMBER", thread);
    const number = Number(thread);
    const comment = { ...this.#written(person, mention ? `@help-desk ${text}` : text, association), ...diff };
    this.comments.push({ ...comment, number, issue_url: `${this.url}${REPO}/issues/${number}` });
    const repository = { name: "Widgets", full_name: "Acme/Widgets", owner: { login: "Acme" } };
    const subject = diff ? { pull_request: { number } } : { issue: { number } };
    return { action: "created", ...subject, comment, repository, sender: comment.user, installation: { id: 8 } };
  }

  #asApp = (answer) => (call) =>
    isSignedBy("the bot", call.headers.authorization?.split(" ")[1]) ? answer() : [401, { message: "Bad credentials" }];

  #asInstallation =
    (answer) =>
    (call, ...ids) =>
      call.headers.authorization === `token ${TOKEN}` ? answer(call, ...ids) : [401, { message: "Bad credentials" }];

  #listed = (isOnDiff, number) =>
    this.comments.filter((it) => Boolean(it.diff_hunk) === isOnDiff && (!number || it.number === Number(number)));

  routes = [
    ["GET /app", this.#asApp(() => [200, { slug: "help-desk" }])],
    [
      "POST /app/installations/8/access_tokens",
      this.#asApp(() => [201, { token: TOKEN, expires_at: new Date(Date.now() + 3_600_000), permissions: {} }]),
    ],
    ...[
      ["GET /user", () => [200, { id: BOT.id, login: "help-desk" }]],
      ["GET /users/help-desk\\[bot\\]", () => [200, BOT]],
      [`GET ${REPO}/issues/(\\d+)`, (_, number) => [200, this.issues.get(number)]],
      [
        `GET ${REPO}/(issues|pulls)(?:/(\\d+))?/comments`,
        (_, kind, number) => [200, this.#listed(kind === "pulls", number)],
      ],
      [`POST ${REPO}/issues/(\\d+)/comments`, (call, number) => this.#post(call.json(), number)],
      [
        `POST ${REPO}/pulls/(\\d+)/comments/(\\d+)/replies`,
        (call, number, id) => this.#post(call.json(), `${number}:rc:${id}`),
      ],
    ].map(([pattern, answer]) => [pattern, this.#asInstallation(answer)]),
  ];

  #post({ body }, thread) {
    if (body.length > 65_536) return [422, { message: "Body is too long (maximum is 65536 characters)" }];
    const id = this.nextId();
    const { text, prose } = readMarkdown(body);
    const pings = /(?<!\w)@[a-z\d]/i.test(prose);
    return this.show({ id, chat: this.group, thread, text, pings }, { id, user: BOT });
  }
}
