const PLAIN = "0123456789+-−";
const RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻";

/** Text in superscript, with its digits and signs raised. As plain text, 10⁶ would read as 106. */
export const raised = (text: string) => text.replace(/[\d+−-]/g, (sign) => RAISED.charAt(PLAIN.indexOf(sign)));
