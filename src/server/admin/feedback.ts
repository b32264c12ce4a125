import { feedbackReport } from "../../state/feedback/report.js";
import type { Handlers } from "../api/dispatch.js";

export const FEEDBACK: Handlers<"feedback.report"> = {
  "feedback.report": ({ parts }, query) => feedbackReport(parts.store, query),
};
