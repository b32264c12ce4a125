import { render } from "preact";
import { App } from "./shell/app.js";
import { applyTheme } from "./shell/preferences.js";
import { language, t } from "./texts/texts.js";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/chat.css";
import "./styles/prose.css";
import "./styles/pages.css";
import "./styles/usage.css";
import "./styles/controls.css";

Object.assign(document.documentElement, { lang: language, dir: t.direction });
applyTheme();
render(<App />, document.body);
