import { format, getFormatFromId, isDateFormat } from "numfmt";
import { DAY_MS } from "../../../base/time.js";

/** Between the two days from which a workbook may count its dates. */
const DAYS_FROM_1900_TO_1904 = 1462;
/** Formats that follow the reader's region, which is unknown here, so their dates are written as nobody misreads them. */
const REGIONAL: Record<number, string> = { 14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm" };
const isEastAsianDate = (id: number) => (id >= 27 && id <= 31) || id === 36 || (id >= 50 && id <= 58);

/** The pattern of a number format that a workbook uses without defining it. */
export function builtInPattern(id: number): string {
  return REGIONAL[isEastAsianDate(id) ? 14 : id] ?? (getFormatFromId(id) || "General");
}

/** A number as a cell of this format shows it, in a column that is wide enough. */
export function showNumber(value: number, pattern: string, { from1904 }: { from1904: boolean }): string {
  // A sheet keeps 15 digits. All are shown, as the number may be somebody's account or telephone.
  const plain = String(Number(value.toPrecision(15)));
  if (/^(general|@)$/i.test(pattern)) return plain;

  const isElapsedTime = /\[(h+|m+|s+)\]/i.test(pattern);
  const shift = from1904 && isDateFormat(pattern) && !isElapsedTime ? DAYS_FROM_1900_TO_1904 : 0;
  return format(pattern, value + shift, { nbsp: false, throws: false, invalid: plain, overflow: plain }).trim();
}

/** A date that is stored as text, in ISO 8601, as a day's number. */
export function serialOf(isoDate: string): number {
  const DAYS_TO_1970 = 25_569;
  return Date.parse(isoDate.includes("T") ? isoDate.replace(/Z?$/, "Z") : isoDate) / DAY_MS + DAYS_TO_1970;
}
